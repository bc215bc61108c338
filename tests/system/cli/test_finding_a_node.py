"""How the command line finds a node, and what it says when there is none."""

import json
import socket

import pytest
from cli.support import Cli
from harness.machines import plain_config, write_config
from harness.node import Node


@pytest.fixture
def nobody():
    """The URL of a port that is ours, and where nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def test_it_finds_a_local_nodes_url_and_token(site, home):
    with Node(site, home, plain_config(), {"CLOCHE_TOKEN": None}) as node:
        assert node.api.url in (node.data_dir / "node.json").read_text()
        box = node.api.create()
        assert [record["id"] for record in Cli(site, home, {}).json("ls")] == [box.id]


def test_serve_takes_a_data_dir_and_a_unix_socket(alone, home):
    url = f"unix:{home / 'api.sock'}"
    with alone.started("serve", "--data-dir", "elsewhere", "--listen", url):
        announcement = json.loads((home / "elsewhere/node.json").read_text())
        assert announcement["endpoints"] == [{"protocol": "http", "url": url}]
        assert Cli(alone.site, home, {"CLOCHE_DATA_DIR": home / "elsewhere"}).json("ls") == []
    assert not (home / "data").exists()


def test_the_config_and_the_data_folder_follow_xdg(site, home):
    write_config(site.own(home / "xdg/cloche"), plain_config() | {"defaults": {"image": "chosen"}})
    env = {"XDG_CONFIG_HOME": home / "xdg", "XDG_DATA_HOME": home / "xdg", "CLOCHE_DATA_DIR": None}

    assert '"chosen"' in Cli(site, home, env).complaint(125, "run", "--", "true")
    assert (home / "xdg/cloche/private").is_dir()


def test_a_pasted_url_and_token_may_have_a_slash_and_a_line_break(node, client):
    client.env = {"CLOCHE_URL": f"{node.api.url}/", "CLOCHE_TOKEN": f"{node.api.token}\r\n"}
    assert client.json("ls") == []


@pytest.mark.parametrize(
    ("line", "exit_code"),
    [
        ("ls", 1),
        ("create", 1),
        ("rm a", 1),
        ("plugins", 1),
        ("cp a:b .", 1),
        ("port a 0:80", 1),
        ("shell a", 125),
        ("exec a -- :", 125),
        ("run -- :", 125),
    ],
)
def test_with_no_node_it_names_the_address_and_the_remedy(site, home, nobody, line, exit_code):
    message = Cli(site, home, {"CLOCHE_URL": nobody}).complaint(exit_code, *line.split())
    assert f"{nobody.removeprefix('http://')}: Connection refused" in message
    assert "cloche serve" in message


def test_a_url_without_a_scheme_is_shown_the_right_form(site, home, nobody):
    cli = Cli(site, home, {"CLOCHE_URL": nobody.removeprefix("http://")})
    assert "must be http://HOST:PORT" in cli.complaint(1, "ls")


@pytest.mark.parametrize("token", ["wrong", None])
def test_a_wrong_or_missing_token_names_the_variable(client, token):
    client.env["CLOCHE_TOKEN"] = token
    assert "CLOCHE_TOKEN" in client.complaint(1, "ls")
