"""`cloche bench` measures every target and cleans up. How fast anything is, is not asserted."""

import json

import pytest

TARGETS = {
    "namespace": {
        "/healthz",
        "warm create",
        "warm create + exec true",
        "exec true",
        "private memory, warm",
    },
    "microvm": {"/healthz", "warm create", "clone, pool empty", "private memory, clone"},
}


@pytest.mark.parametrize("backend", TARGETS)
def test_each_target_gets_a_figure_and_a_verdict(site, home, backend):
    done = site.run(["bench", "--json", "--rounds", 1, "--backend", backend], home)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)

    judged = [result for result in report["results"] if "target" in result]
    assert {result["measure"]["name"] for result in judged} == TARGETS[backend]
    for result in judged:
        p50 = result["measure"]["p50"]
        figure = p50 / result["baseline"]["p50"] if "baseline" in result else p50
        assert 0 < p50 <= result["measure"]["p99"]
        assert result["met"] == (figure <= result["target"])

    assert "cores" in report["host"]
    assert ("accelerator" in report) == (backend == "microvm")
    assert not list((home / "data/private").iterdir())


def test_an_unknown_backend_is_named(site, home):
    done = site.run(["bench", "--backend", "container"], home)
    assert done.returncode == 1
    assert b'"container"' in done.stderr
