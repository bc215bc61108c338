"""Changing the config of a node that runs. A bad file changes nothing."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.machines import listed_ids, refusal_to_serve, write_config
from harness.previews import preview, start_app
from harness.waiting import eventually
from service.support import digest_of, printed, tenant, token_of

RELOADED = "the config was reloaded"
REFUSED = "the config was not reloaded, and nothing has changed: "

# Each turns the text of a good config into the bytes of a file.
AS_SAVED = {
    "with a byte order mark": lambda text: text.encode("utf-8-sig"),
    "with CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "with tabs": lambda text: text.replace("  ", "\t").encode(),
    "with comments": lambda text: f"// Café\n{text}\n/* The end. */".encode(),
}
AS_SPOILT = {
    "half written": (lambda text: text[: len(text) // 2].encode(), "line"),
    "emptied": (lambda text: b"", "the file is empty"),
    "a trailing comma": (lambda text: f"{text[:-2]},\n}}".encode(), "trailing comma"),
    "UTF-16": (lambda text: text.encode("utf-16"), "UTF-8"),
    "Windows-1252": (lambda text: text.replace("green", "grün").encode("cp1252"), "UTF-8"),
    "curly quotes": (lambda text: text.replace('"green"', "\u201cgreen\u201d").encode(), "line"),
    "a key twice": (lambda text: f'{text[:-2]}, "tenants": []}}'.encode(), '"tenants"'),
}

BAD_TENANTS = {
    "a misspelt key": (tenant("bad", max_sandbox=1), "max_sandbox"),
    "a unit": (tenant("bad", max_memory_mb="2 GB"), "max_memory_mb"),
    "a negative quota": (tenant("bad", max_sandboxes=-1), "max_sandboxes"),
    "a slash in its name": (tenant("a/b"), '"a/b"'),
    "listed twice": (tenant("green"), "twice"),
    "no token": ({"name": "bad"}, "token_file"),
    "another's token": (tenant("green") | {"name": "bad"}, '"green"'),
    "a token for a digest": ({"name": "bad", "token_sha256": "plain"}, "hex digits"),
    "the digest of nothing": ({"name": "bad", "token_sha256": digest_of("")}, "hex digits"),
    "an unset variable": ({"name": "bad", "token_env": "UNSET_TOKEN"}, "UNSET_TOKEN"),
    "a missing file": ({"name": "bad", "token_file": "missing"}, "missing"),
    "a bad ceiling": (tenant("bad", egress_ceiling={"allow": [{"host": "a b"}]}), '"a b"'),
}
BAD_PLUGINS = {
    "pool": ({"pools": [{"backend": "namespaec"}]}, "namespaec"),
    "http": ({"lisen": "127.0.0.1:0"}, "lisen"),
    "egress-proxy": ({"secrets": {"api": {"key": "KEY"}}}, "secrets.api"),
    "warden": ({"library": "missing.so"}, "missing.so"),
}


def each(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases)


@pytest.fixture(scope="module")
def node_env():
    return {"GREEN_TOKEN": "from-the-variable"}


@pytest.fixture
def wanted(node):
    """A config that differs from the node's in many ways."""
    node.config |= {"tenants": [tenant("green")], "limits": {"max_sandboxes": 7}}
    node.config["log_format"] = "json"
    node.config["plugins"]["pool"]["pools"] = [{"warm": 0}]
    return node.config


def is_let_in(client):
    status = client.request("GET", "/v1/sandboxes").status
    assert status in (200, 401)
    return status == 200


def settings_in_force(node):
    admitted = [name for name in ("red", "green") if is_let_in(node.tenant(name))]
    is_json = node.log().splitlines()[-1].startswith("{")
    return admitted, node.status()["max_sandboxes"], is_json


def assert_refused(node, naming):
    message = node.try_reload().refused(400, "invalid_argument")
    assert message.startswith(REFUSED) and naming in message
    assert (settings_in_force(node), node.pools()) == ((["red"], 1024, False), [])


def hang_up(node):
    """Returns what it logs of that."""
    earlier = len(node.log())
    node.process.send_signal(signal.SIGHUP)
    return eventually(lambda: "reloaded" in (said := node.log()[earlier:]) and said)


@each(AS_SAVED)
def test_a_file_is_read_however_an_editor_saved_it(node, wanted, case):
    node.config_file.write_bytes(case(json.dumps(wanted, indent=2)))
    assert node.try_reload().ok() == {"needs_restart": []}
    assert settings_in_force(node) == (["green"], 7, True)


@each(AS_SPOILT)
def test_a_file_that_cannot_be_read_changes_nothing(node, wanted, case):
    spoil, naming = case
    node.config_file.write_bytes(spoil(json.dumps(wanted, indent=2)))
    assert_refused(node, naming)


def test_a_file_that_has_gone_changes_nothing(node):
    node.config_file.unlink()
    assert_refused(node, "config.json")


@each(BAD_TENANTS)
def test_one_bad_tenant_changes_nothing(node, wanted, case):
    entry, naming = case
    wanted["tenants"].append(entry)
    node.save()
    assert_refused(node, naming)


@pytest.mark.parametrize("name", BAD_PLUGINS)
def test_one_bad_plugin_changes_nothing(node, wanted, name):
    wanted["plugins"][name], naming = BAD_PLUGINS[name]
    node.save()
    assert_refused(node, naming)


def test_the_admins_token_is_no_tenants(node, wanted):
    wanted["tenants"][0]["token_sha256"] = digest_of(node.api.token)
    node.save()
    assert_refused(node, "admin")


def test_a_node_does_not_start_with_a_bad_tenant_but_a_private_one_ignores_it(site, home, config):
    file = write_config(home, config | {"tenants": [{"name": "bad", "token_env": "UNSET_TOKEN"}]})
    assert 'the tenant "bad"' in refusal_to_serve(site, home, file)
    assert printed(site.run(["run", "--config", file, "--", "echo", "hi"], home)) == "hi\n"


def test_a_hang_up_reloads_and_the_log_says_how_it_went(node, wanted):
    box = node.api.create()
    node.config_file.write_text("{")
    assert REFUSED in hang_up(node)
    assert settings_in_force(node) == (["red"], 1024, False)

    node.save()
    assert RELOADED in hang_up(node)
    assert settings_in_force(node) == (["green"], 7, True)
    assert box.output("echo here") == "here\n"


def test_reloads_at_once_disturb_no_caller(node, red):
    box = red.create()

    def step(number):
        node.process.send_signal(signal.SIGHUP)
        return node.try_reload().status if number % 2 else box.try_exec("true").status

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(step, range(16))) == {200}


def test_what_needs_a_restart_is_named_each_time_and_the_rest_applies(node, wanted):
    wanted["defaults"]["cpus"] = 2
    wanted["plugins"]["http"] = {"max_connections": 9}
    assert node.reload() == node.reload() == ["defaults", "plugins.http"]
    assert (node.api.info()["defaults"]["cpus"], is_let_in(node.tenant("green"))) == (1, True)

    result = node.cli("reload")
    assert (result.returncode, b"defaults, plugins.http" in result.stderr) == (0, True)


def test_the_command_line_reports_a_bad_file(node):
    assert printed(node.cli("reload")) == ""
    node.config_file.write_text('{"tenant": []}')
    result = node.cli("reload")
    assert (result.returncode, REFUSED.encode() in result.stderr) == (1, True)


@pytest.mark.parametrize(
    "content",
    [b"one\ntwo", b"\xef\xbb\xbfone\r\ntwo\r\n", b"one\rtwo\r", b"# old\n\n  one \t\n#x\ntwo\n\n"],
    ids=["plain", "from Windows", "with CR", "with comments and space"],
)
def test_a_token_file_is_read_again_at_each_reload(node, content):
    (node.home / "tokens").write_bytes(content)
    node.reload(tenants=[{"name": "green", "token_file": "tokens"}])
    clients = [node.client(token) for token in ("one", "two", "#x", "")]
    assert list(map(is_let_in, clients)) == [True, True, False, False]

    (node.home / "tokens").write_text("two\n")
    node.reload()
    assert list(map(is_let_in, clients)) == [False, True, False, False]


@pytest.mark.parametrize(
    "content",
    [b"", b"# none\n", "hush".encode("utf-16"), b"hush # a note\n"],
    ids=["empty", "only a comment", "UTF-16", "a comment beside it"],
)
def test_a_bad_token_file_is_named_and_not_quoted(node, wanted, content):
    (node.home / "tokens").write_bytes(content)
    wanted["tenants"][0]["token_file"] = "tokens"
    node.save()
    assert_refused(node, str(node.home / "tokens"))
    assert "hush" not in node.log()


def test_a_token_comes_from_a_variable_or_a_digest_in_either_case(node):
    digest = digest_of(token_of("green")).upper()
    node.reload(tenants=[tenant("green", token_env="GREEN_TOKEN", token_sha256=digest)])
    box = node.client("from-the-variable").create()
    assert listed_ids(node.tenant("green")) == [box.id]
    assert "from-the-variable" not in box.output("env; cat /proc/[0-9]*/environ || true")


def test_a_tenant_that_leaves_is_shut_out_and_its_sandboxes_stay_for_the_admin(node, red):
    box = red.create()
    visitor = preview(box, start_app(box))
    node.dismiss("red")

    for client in (red, node.client(box.record["token"])):
        client.request("GET", box.path).refused(401, "unauthenticated")
    assert visitor.request("GET", "/").status in (401, 403)
    assert node.api.request("GET", box.path).ok()["tenant"] == "red"

    node.enrol("red")
    assert box.output("echo back") == "back\n"
