"""Runs in a sandbox. Unlike a real client, it leaves a host's spelling alone."""

import json
import os
import socket
import sys
from urllib.parse import urlsplit

SOCKS_STATUSES = {0: 200, 2: 403}


def status_of(reader):
    status = int(reader.readline().split()[1])
    while reader.readline().strip():
        pass
    return status


def knock(door, host, port):
    proxy = urlsplit(os.environ["http_proxy"])
    peer = socket.create_connection((proxy.hostname, proxy.port), timeout=30)
    with peer, peer.makefile("rb") as reader:
        place = f"{host}:{port}"
        target, status = "/", 200
        if door == "http":
            target = f"http://{place}/"
        elif door == "connect":
            peer.sendall(f"CONNECT {place} HTTP/1.1\r\n\r\n".encode())
            status = status_of(reader)
        else:
            name = host.encode()
            peer.sendall(b"\5\1\0\5\1\0\3" + bytes([len(name)]) + name + port.to_bytes(2, "big"))
            status = SOCKS_STATUSES.get(reader.read(12)[3], 502)

        if status != 200:
            return status
        peer.sendall(f"GET {target} HTTP/1.1\r\nHost: {place}\r\n\r\n".encode())
        return status_of(reader)


if __name__ == "__main__":
    port, hosts, doors = json.loads(sys.argv[1])
    print(json.dumps({host: [knock(door, host, port) for door in doors] for host in hosts}))
