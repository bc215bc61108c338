"""`cloche plugin check` passes the bundled plugins, and finds what is wrong with others."""

import json
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness.engines import Podman
from harness.machines import plain_config, write_config
from harness.site import BUILD, REPO
from kit.support import check
from plugins.support import build_sample

FLAWED = Path(__file__).with_name("flawed.c")
OF_THE_CORE = {"node/1", "sandboxes/1", "checkpoints/1", "volumes/1", "service/1", "member/1"}

# vsock is not to be dialled on the host, and e2b provides no interface. The rest need a server, and
# the tests of the cluster check the last two.
LEFT_OUT = {"vsock", "e2b", "secrets-vault", "cluster-etcd", "store-s3"}
BUNDLED = sorted({file.stem for file in (BUILD / "lib/cloche/plugins").glob("*.so")} - LEFT_OUT)

UNSUPPORTED = json.dumps({"code": "unsupported", "message": "no lamp"})
STUCK = json.dumps({"code": "internal", "message": "it is stuck"})
NEW_METHOD = "from_a_later_revision"
FAILED = b"CLOCHE_FAILED"


def flawed(home, interface, method, **macros):
    entry = build_sample(home, source=FLAWED, INTERFACE=interface, METHOD=method, **macros)
    return home / entry["library"]


def tool(**fields):
    sound = {"name": "roll", "description": "Roll.", "input_schema": {"type": "object"}}
    return json.dumps({"tools": [sound | fields]})


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_plugin_keeps_its_contracts(site, home, name):
    with ExitStack() as engines:
        settings = {"vsock": {"enabled": False}}
        if name == "container":
            engine = engines.enter_context(Podman(home / "podman"))
            settings["container"] = {"socket": str(engine.socket)}
        config = write_config(home, plain_config(**settings))
        findings = check(site, home, site.plugin_dir / f"{name}.so", "--config", config)

    assert findings["failed"] == []
    assert [one["promise"] for one in findings["passed"] if one["interface"] == "plugin/1"] == [
        "loads and starts",
        "stops",
    ]
    assert not any("no suite" in one["detail"] for one in findings["skipped"])


def test_every_interface_that_a_plugin_can_provide_has_a_suite():
    sources = "".join(file.read_text() for file in (REPO / "contracts").glob("*.cc"))
    schemas = [json.loads(file.read_text()) for file in (REPO / "api/interfaces").glob("*.json")]
    for interface in {schema.get("interface") for schema in schemas} - OF_THE_CORE - {None}:
        assert f"{interface.split('/')[0].replace('-', '_')}::kInterface" in sources


@pytest.mark.parametrize(
    ("interface", "method", "macros", "complaint"),
    [
        ("events/1", "notify", {"FLAW": b"abort()"}, "ended with SIGABRT"),
        ("events/1", "notify", {"FLAW": b"exit(3)"}, "ended with the status 3"),
        ("events/1", "notify", {"FLAW": b"alarm(1); return"}, "never answered"),
        ("events/1", "notify", {"FLAW": b'answer(call, CLOCHE_OK, "{}")'}, "twice"),
        ("events/1", "notify", {"REPLY": "[}"}, "does not fit its schema"),
        ("events/1", "stop", {"FLAW": b"abort()"}, "ended with SIGABRT"),
        ("events/1", "stop", {"STATUS": FAILED, "REPLY": STUCK}, "it is stuck"),
        ("events/1", "start", {"STATUS": FAILED, "REPLY": UNSUPPORTED}, "skipped, so nothing"),
        ("lamp/1", NEW_METHOD, {}, "should fail with unsupported, but succeeded"),
        ("lamp/1", NEW_METHOD, {"STATUS": FAILED, "REPLY": UNSUPPORTED}, "left a descriptor"),
        ("lamp/1", NEW_METHOD, {"STATUS": FAILED}, "is malformed"),
        (
            "lamp/1",
            NEW_METHOD,
            {"STATUS": FAILED, "REPLY": '{"code": "oops", "message": "m"}'},
            "not a code of the API",
        ),
        ("egress-policy/1", "decide", {"REPLY": '{"verdict": "yes"}'}, 'cannot be "yes"'),
        ("egress-policy/1", "decide", {"REPLY": '{"verdict": "deny"}'}, "without a reason"),
        ("secrets/1", "get", {"REPLY": '{"value": ""}'}, "gave an empty value"),
        ("tools/1", "list", {"REPLY": tool(description="")}, "no description"),
        ("store/1", "put", {}, "succeeded for a folder that does not exist"),
    ],
)
def test_a_flaw_is_found(site, home, interface, method, macros, complaint):
    findings = check(site, home, flawed(home, interface, method, **macros))
    assert any(complaint in one["detail"] for one in findings["failed"]), findings
    assert list((home / "data/private").iterdir()) == []


def test_an_interface_without_a_suite_is_skipped_and_not_passed(site, home):
    result = site.run(["plugin", "check", flawed(home, "lamp/1", "shine")], home)
    assert result.returncode == 0
    assert b"no suite for that interface" in result.stdout
    assert result.stdout.endswith(b"\n3 passed, 0 failed, 1 skipped\n")


def test_another_pool_takes_the_place_of_the_bundled_one(site, home):
    ours = (site.plugin_dir / "pool.so").read_bytes()
    (home / "twin.so").write_bytes(ours.replace(b"\0pool\0", b"\0twin\0"))

    findings = check(site, home, "twin.so", "--config", write_config(home, plain_config()))
    assert findings["failed"] == [] and len(findings["passed"]) > 8


@pytest.mark.parametrize("entry", [{"flawed": {}}, {"other": {"library": "lib/sample.so"}}])
def test_its_settings_come_from_the_config(site, home, entry):
    library = flawed(home, "events/1", "notify")
    (name,) = entry
    config = write_config(home, {"plugins": {name: entry[name] | {"level": "high"}}})
    (failure,) = check(site, home, library, "--config", config)["failed"]
    assert f"plugins.{name}.level" in failure["detail"]


@pytest.mark.parametrize(("content", "complaint"), [(None, "No such file"), ("", "not a loadable")])
def test_a_file_that_is_no_plugin_is_named(site, home, content, complaint):
    if content is not None:
        (home / "mine.so").write_text(content)
    (failure,) = check(site, home, "mine.so")["failed"]
    assert "mine.so" in failure["detail"] and complaint in failure["detail"]
