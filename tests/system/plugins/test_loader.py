"""The loader names the cause, both in `cloche plugins` and when it refuses to serve."""

import pytest
from harness.machines import plain_config, plain_node, refusal_to_serve, write_config
from plugins.support import build_sample, statuses


@pytest.fixture
def cause(site, home):
    """Why the plugin `culprit` fails among these entries."""

    def find(culprit, **entries):
        config = write_config(home, plain_config(**entries))
        found = statuses(site, home, config, exit_code=1)
        assert found[culprit]["state"] == "failed"
        assert found["namespace"]["state"] == "running"

        reason = found[culprit]["reason"]
        assert f'plugin "{culprit}": {reason}' in refusal_to_serve(site, home, config)
        return reason

    return find


def test_a_missing_file(cause, home):
    reason = cause("extra", extra={"library": "absent.so"})
    assert f"{home / 'absent.so'}: No such file" in reason


def test_garbage_bytes(cause, home):
    (home / "garbage.so").write_bytes(b"not a library" * 100)
    reason = cause("extra", extra={"library": "garbage.so"})
    assert "not a loadable shared object" in reason
    assert "invalid ELF header" in reason


def test_a_library_that_was_only_half_copied(cause, home):
    entry = build_sample(home)
    library = home / entry["library"]
    library.write_bytes(library.read_bytes()[:5000])
    assert str(library) in cause("extra", extra=entry)


@pytest.mark.parametrize(
    ("macros", "words"),
    [
        ({"cloche_plugin_entry": b"other_name"}, "no entry point: it must export cloche_plugin"),
        ({"ABI": 2}, "newer ABI version 2, and this Cloche has 1; upgrade Cloche"),
        ({"ABI": 0}, "incomplete descriptor"),
        ({"UNDEFINED_SYMBOL": b"light_lamp"}, "undefined symbol: light_lamp"),
        ({"NEEDS": "lamp/1"}, "requires lamp/1"),
        ({"NEEDS": "guest/2"}, "requires guest/2"),
        ({"NAME": "pool"}, 'duplicate plugin "pool"'),
        ({"START_FAILS": "internal"}, "its start failed: the sample has no lamp"),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_a_broken_plugin(cause, home, macros, words):
    assert words in cause("extra", extra=build_sample(home, **macros))


def test_a_cycle(cause, home):
    hen = build_sample(home, "hen", NAME="hen", PROVIDES="hen/1", NEEDS="egg/1")
    egg = build_sample(home, "egg", NAME="egg", PROVIDES="egg/1", NEEDS="hen/1")
    assert "cycle: egg -> hen -> egg" in cause("hen", hen=hen, egg=egg)


def test_two_files_that_claim_one_name(cause, home):
    reason = cause("two", one=build_sample(home, "one"), two=build_sample(home, "two"))
    assert all(word in reason for word in ("duplicate", "one.so", "two.so"))


def test_a_setting_of_the_wrong_type(cause, home):
    reason = cause("extra", extra=build_sample(home) | {"greeting": 5})
    assert '"plugins.extra.greeting"' in reason
    assert "string" in reason


def test_an_unknown_setting_and_the_nearest(cause, home):
    reason = cause("extra", extra=build_sample(home) | {"greting": "hello"})
    assert reason == '"plugins.extra.greting" is not a known key; did you mean "greeting"?'


@pytest.mark.parametrize(
    ("pool", "words"),
    [
        ({"wram": 1}, ['"plugins.pool.pools[0].wram"', 'did you mean "warm"']),
        ({"warm": "2"}, ['"plugins.pool.pools[0].warm"', "whole number"]),
        ({"warm": -1}, ['"plugins.pool.pools[0].warm"', "0"]),
        ({"warmup": ["true"]}, ['"plugins.pool.pools[0].warmup[0]"', "array"]),
        ({"backend": "namespce"}, ['did you mean "namespace"']),
        ({"warm": 2, "warm_max": 1}, ["warm_max is below"]),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_a_bad_nested_setting_and_its_place(cause, pool, words):
    reason = cause("pool", pool={"pools": [pool]})
    assert all(word in reason for word in words), reason


def test_a_misspelt_choice_and_the_nearest(site, home):
    config = write_config(home, {"plugins": {"microvm": {"accelerator": "tgc"}}})
    assert "tcg" in statuses(site, home, config, exit_code=1)["microvm"]["reason"]


def test_a_misspelt_plugin_and_the_nearest(cause):
    assert 'did you mean "pool"' in cause("pol", pol={})


def test_one_that_cannot_work_here_is_skipped_and_the_node_serves(site, home):
    with plain_node(site, home, extra=build_sample(home, START_FAILS="unsupported")) as node:
        (extra,) = (plugin for plugin in node.api.info()["plugins"] if plugin["name"] == "extra")
        assert (extra["state"], extra["reason"]) == ("skipped", "the sample has no lamp")


def test_a_disabled_plugin_is_not_even_loaded(site, home):
    entries = {"pool": {"enabled": False}, "extra": {"library": "absent.so", "enabled": False}}
    found = statuses(site, home, write_config(home, plain_config(**entries)))
    for name in entries:
        assert found[name]["state"] == "skipped"
        assert "disabled" in found[name]["reason"]
