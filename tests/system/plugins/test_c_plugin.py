"""A plugin written in C against api/plugin.h alone is as good as any other."""

import json

from harness.machines import kill_machines, plain_config, plain_node, write_config
from harness.waiting import eventually
from plugins.support import build_sample, statuses


def heard(home, count):
    def lines():
        found = (home / "events").read_text().splitlines() if (home / "events").exists() else []
        return len(found) >= count and found

    return [json.loads(line) for line in eventually(lines)]


def test_it_loads_from_a_path_relative_to_the_config(site, home):
    config = write_config(home, plain_config(extra=build_sample(home)))
    assert statuses(site, home / "elsewhere", config)["extra"] == {
        "name": "extra",
        "version": "1.2.3",
        "path": str(home / "lib/sample.so"),
        "provides": ["events/1"],
        "state": "running",
        "reason": "",
    }


def test_it_starts_after_what_it_needs(site, home):
    user = build_sample(home, "user", NAME="user", NEEDS="lamp/1")
    lamp = build_sample(home, "lamp", NAME="lamp", PROVIDES="lamp/1")
    order = list(statuses(site, home, write_config(home, plain_config(a=user, b=lamp))))
    assert order.index("b") < order.index("a")


def test_one_library_runs_twice_with_settings_of_its_own(site, home):
    entry = build_sample(home)
    with plain_node(
        site, home, en=entry | {"greeting": "hi"}, fr=entry | {"greeting": "salut"}
    ) as n:
        n.api.create()
        setups = [line["setup"] for line in heard(home, 2)]

    configs = {setup["instance"]: setup["config"] for setup in setups}
    assert configs == {"en": {"greeting": "hi"}, "fr": {"greeting": "salut"}}
    assert len({setup["data_dir"] for setup in setups}) == 2


def test_it_hears_how_each_sandbox_begins_and_ends(site, home):
    with plain_node(site, home, extra=build_sample(home)) as node:
        with node.api.create() as deleted:
            pass
        expired = node.api.create(ttl_seconds=0.1)
        heard(home, 4)
        lost = node.api.create()
        kill_machines(node)
        events = [line["event"] for line in heard(home, 6)]

    assert [(event["type"], event["sandbox"]["id"]) for event in events] == [
        ("created", deleted.id),
        ("deleted", deleted.id),
        ("created", expired.id),
        ("expired", expired.id),
        ("created", lost.id),
        ("lost", lost.id),
    ]
    assert not any("token" in event["sandbox"] for event in events)


def test_it_can_log_and_answer_from_another_thread(site, home):
    with plain_node(site, home, extra=build_sample(home)) as node:
        assert "started on a thread of its own" in node.log()


def test_what_it_prints_never_reaches_stdout(site, home):
    config = write_config(home, plain_config(extra=build_sample(home)) | {"log_level": "debug"})
    result = site.run(["run", "--config", config, "--", "echo", "only this"], home)
    assert (result.returncode, result.stdout) == (0, b"only this\n")
    assert b"the sample prints" in result.stderr
