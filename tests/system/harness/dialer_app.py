"""A program for a sandbox, by which a test on the host makes connections as a workload.

It prints its port once it listens. A client sends a line with a host and a port, and is joined to a
connection that is made there.
"""

import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, TCPServer, ThreadingMixIn


def copy(source, sink):
    with suppress(OSError):
        while piece := source.recv(1 << 16):
            sink.sendall(piece)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


class Dialer(StreamRequestHandler):
    rbufsize = 0
    disable_nagle_algorithm = True

    def handle(self):
        host, port = self.rfile.readline().split()
        with socket.create_connection((host, int(port))) as onward:
            onward.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            outward = threading.Thread(target=copy, args=[self.connection, onward])
            outward.start()
            copy(onward, self.connection)
            outward.join()


class Server(ThreadingMixIn, TCPServer):
    request_queue_size = 64


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Dialer)
    print(server.server_address[1], flush=True)
    server.serve_forever()
