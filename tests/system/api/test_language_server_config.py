"""The operator's own language servers."""

from harness.machines import plain_node
from harness.upgrades import Stream


def test_a_configured_server_comes_before_the_built_in_ones(site, home):
    shouter = {"name": "shouter", "languages": ["python"], "argv": ["tr", "a-z", "A-Z"]}
    by_path = {"name": "gopls", "languages": ["go"], "argv": ["/bin/cat"]}
    with plain_node(site, home, **{"language-servers": {"servers": [shouter, by_path]}}) as node:
        route = f"{node.api.create().path}/language-servers"
        assert node.api.request("GET", route).ok() == {"language_servers": [shouter, by_path]}

        with Stream(node.api, f"{route}/python") as stream:
            stream.send(b"quiet")
            stream.end_sending()
            assert stream.read() == b"QUIET"
