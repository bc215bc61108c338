"""What the tests of limits share."""

import pytest

KIB = 1 << 10
MIB = 1 << 20
HOST = "api.example.test"

TOO_LARGE = (413, "too_large")
INVALID = (400, "invalid_argument")


def each(table):
    """Runs a test for each row of a dict, which it gets as `row`."""
    return pytest.mark.parametrize("row", table.values(), ids=table)


def check_pair(send, limit, refusal):
    """`send(size)` gives a reply. It must work at the limit, and tell the limit one beyond."""
    reply = send(limit)
    assert reply.status in (200, 201), reply.body
    assert str(limit) in send(limit + 1).refused(*refusal)


def with_s3(node, server, **more):
    """Gives a node that has yet to start this Origin for its store."""
    store = {"endpoint": server.url("127.0.0.1", ""), "bucket": "bucket", "retries": 0, **more}
    node.config["plugins"]["store-s3"] = store
    node.env |= {"AWS_ACCESS_KEY_ID": "any", "AWS_SECRET_ACCESS_KEY": "any", "no_proxy": "*"}
    return node
