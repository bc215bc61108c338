"""A loopback port of the real host that leads to a node's Unix socket, and so into its network."""

import socket
import socketserver
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Self


def pour(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while piece := source.recv(1 << 18):
            sink.sendall(piece)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


class Doorway(socketserver.ThreadingTCPServer):
    """It takes any free port, and serves it in a `with` block."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target: Path) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.target = target
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def finish_request(self, request: Any, client_address: Any) -> None:
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        with socket.socket(socket.AF_UNIX) as node, suppress(OSError):
            node.connect(str(self.target))
            threading.Thread(target=pour, args=[request, node], daemon=True).start()
            pour(node, request)
