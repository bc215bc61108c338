"""`create`, `ls` and `rm`, and the values of flags."""

from datetime import datetime

import pytest
from harness.machines import listed_ids


def test_create_prints_an_id_that_exec_ls_and_rm_take(node, client):
    sandbox_id = client.output("create", "--env", "A=1", "--label", "own=yes").removesuffix("\n")
    assert client.output("exec", sandbox_id, "--", "printenv", "A") == "1\n"

    heading, row = map(str.split, client.output("ls", "--label", "own=yes").splitlines())
    columns = dict(zip(heading, row, strict=True))
    assert (columns["ID"], columns["STATE"], columns["LABELS"]) == (
        sandbox_id,
        "running",
        "own=yes",
    )

    assert client.output("rm", sandbox_id) == ""
    assert sandbox_id not in listed_ids(node.api)
    assert sandbox_id in client.complaint(125, "exec", sandbox_id, "--", "true")


def test_sandbox_flags_reach_the_record(client):
    record = client.json(
        *("create", "--backend", "microvm", "--min-isolation", "emulated-vm", "--image", "base"),
        *("--cpus", "1", "--memory", "1G", "--disk", "10240M", "--ttl", "0"),
        *("--label", "a=[1,2]", "--label", "b=x=y"),
    )
    expected = {"backend": "microvm", "cpus": 1, "memory_mb": 1024, "disk_mb": 10240}
    assert record == record | expected | {"expires_at": None, "labels": {"a": "[1,2]", "b": "x=y"}}
    assert record["token"]


@pytest.mark.parametrize("size", ["512", "512M", "512m", "512MB", "512 MiB", "0.5G"])
def test_a_size_may_be_spelt_in_the_usual_ways(client, size):
    assert client.json("create", "--disk", size)["disk_mb"] == 512


@pytest.mark.parametrize("ttl", ["7200", "7200s", "120m", "2h"])
def test_a_time_may_have_a_unit(client, ttl):
    record = client.json("create", "--ttl", ttl)
    start, end = (datetime.fromisoformat(record[at]) for at in ("created_at", "expires_at"))
    assert round((end - start).total_seconds() / 3600) == 2


def test_ls_and_rm_select_by_label(client):
    label = ("--label", "batch=a&b ü+%")
    ids = [client.output("create", *label).strip() for _ in range(2)]
    spared = client.output("create").strip()

    assert [record["id"] for record in client.json("ls", *label)] == ids
    assert client.output("rm", *label).split() == ids
    assert client.json("ls", *label) == []
    assert spared in client.output("ls")


def test_rm_goes_on_after_an_id_that_it_cannot_find(node, client):
    box = node.api.create()
    assert "absent" in client.complaint(1, "rm", "absent", box.id)
    assert box.id not in listed_ids(node.api)


@pytest.mark.parametrize("arguments", [[], [""], ["."], ["?label=kept=yes"]], ids=repr)
def test_rm_without_a_real_id_deletes_nothing(node, client, arguments):
    with node.api.create(labels={"kept": "yes"}) as box:
        client.complaint(1, "rm", *arguments)
        assert box.id in listed_ids(node.api)


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--memory", "lots", "--memory takes a size such as 512M"),
        ("--memory", "1,5G", "--memory takes a size"),
        ("--memory", "1M", "at least 16"),
        ("--disk", "nan", "--disk takes a size"),
        ("--cpus", "1.5", "--cpus takes a whole number"),
        ("--cpus", "0", "at least 1"),
        ("--ttl", "-1", "--ttl takes seconds"),
        ("--env", "NAME", "--env takes NAME=VALUE"),
        ("--label", "=value", "--label takes NAME=VALUE"),
        ("--min-isolation", "kvn", 'did you mean "kvm"'),
        ("--min-isolation", "kvm", "gives only namespace"),
        ("--backend", "micro-vm", 'did you mean "microvm"'),
        ("--image", "bases", 'did you mean "base"'),
    ],
)
def test_a_bad_value_is_refused_with_the_cause(alone, client, flag, value, words):
    assert words in alone.complaint(125, "run", flag, value, "--", "true")
    assert words in client.complaint(1, "create", flag, value)


@pytest.mark.parametrize("flag", ["--min-isolation", "--timeout", "--memory", "--user", "--config"])
def test_an_empty_value_as_from_an_unset_variable_is_refused(alone, flag):
    assert flag in alone.complaint(125, "run", flag, "", "--", "true")


def test_a_bad_timeout_is_refused(alone):
    assert "--timeout takes seconds" in alone.complaint(125, "run", "--timeout", "x", "--", "true")


def test_a_config_that_cannot_apply_is_pointed_out(client):
    result = client.run("run", "--config", "other.json", "--", "true")
    assert result.returncode == 0
    assert b"--config is not used" in result.stderr
