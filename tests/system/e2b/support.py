"""What several modules ask of the newest SDK's sandboxes."""

from datetime import UTC, datetime
from pathlib import Path

from harness import web_app

ENVD_PORT = 49983
INTERPRETER_PORT = 49999


def output(box, command, **options):
    return box.commands.run(command, **options).stdout


def seconds_left(box):
    return (box.get_info().end_at - datetime.now(UTC)).total_seconds()


def all_pages(paginator):
    pages = []
    while paginator.has_next:
        pages.append(paginator.next_items())
    return pages


def listed_ids(paginator):
    return [one.sandbox_id for page in all_pages(paginator) for one in page]


def read_until(handle, text):
    """What a command or a terminal writes, up to the piece that completes `text`."""
    seen = ""
    for stdout, stderr, screen in handle:
        seen += stdout or stderr or screen.decode()
        if text in seen:
            return seen
    raise AssertionError(f"it ended without {text!r}: {seen!r}")


def start_app(box):
    """Returns the port of the harness's web app, once it listens."""
    box.files.write("app.py", Path(web_app.__file__).read_text())
    app = box.commands.run("python3 -u app.py", background=True, timeout=0)
    port = int(read_until(app, "\n"))
    app.disconnect()
    return port


def route_to(box, port=ENVD_PORT):
    return {"E2b-Sandbox-Id": box.sandbox_id, "E2b-Sandbox-Port": str(port)}


def access(box):
    return {"X-Access-Token": box.connection_config.sandbox_headers["X-Access-Token"]}


def traffic(box):
    return {"E2B-Traffic-Access-Token": box.traffic_access_token}


def refusal(reply, status):
    """Checks the shape of E2B's errors, and returns the message."""
    error = reply.ok(status)
    assert error["code"] == status and error["message"], error
    return error["message"]
