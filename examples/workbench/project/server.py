"""Serves the shop on the port that its argument names, and prints a line once it listens."""

import json
import sys
from dataclasses import asdict
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from basket import Item, total_cents

BASKET = [Item("tea", 750), Item("bun", 200, count=3)]


class Shop(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/api/basket":
            self.send_basket()
        else:
            super().do_GET()

    def send_basket(self) -> None:
        basket = {"items": [asdict(item) for item in BASKET], "total_cents": total_cents(BASKET)}
        body = json.dumps(basket).encode()

        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    handler = partial(Shop, directory=str(Path(__file__).parent / "static"))
    with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), handler) as server:
        print(f"Listening on port {server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
