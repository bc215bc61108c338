"""`cloche bench` measures every target and cleans up. How fast anything is, is not asserted."""

import json

import pytest
from harness.engines import Podman
from harness.thoroughness import only_if_thorough

TRANSFERS = {
    "upload",
    "download",
    "growth of the node",
    "exec true during an upload",
    "exec true during a download",
    "push of small files",
    "push of ten times as many",
}

TARGETS = {
    "namespace": {
        "/healthz",
        "warm create",
        "warm create + exec true",
        "exec true",
        "private memory, warm",
        "print(1), pool warm",
        "print(1), 200 in a row",
        "script with cached dependencies",
        "cell 1+1",
        "request with a secret",
        "download through a tunnel",
        "growth of the node, egress",
        "image import",
        "create, exec and delete, sustained",
        "warm create + exec true, among 1000",
        "CPU, idle with 1000",
    },
    "microvm": {
        "/healthz",
        "warm create",
        "first exec true",
        "clone, pool empty",
        "private memory, clone",
        "pause in a fork, 0 MiB written",
        "pause in a fork, 16 MiB written",
        "each further child",
        "wake + list processes",
        "branch",
        "private memory, idle child",
        "fork, 10 MiB on disk",
    },
}

# These need etcd and the tuned kernel.
OPTIONAL = {
    "namespace": (
        "cluster",
        {
            "warm create, cluster member",
            "get, through another node",
            "exec true, through another node",
        },
    ),
    "microvm": ("boot", {"cold boot, tuned kernel", "memory touched, tuned kernel"}),
}


@only_if_thorough
@pytest.mark.parametrize("backend", TARGETS)
def test_each_target_gets_a_figure_and_a_verdict(site, home, backend):
    briefly = ["--rounds", 1, "--size", "16M"]
    done = site.run(["bench", "--json", *briefly, "--backend", backend], home)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)

    judged = [result for result in report["results"] if "target" in result]
    names = {result["measure"]["name"] for result in judged}
    suite, more = OPTIONAL[backend]
    skipped = suite in report.get("skipped", {})
    assert names == TARGETS[backend] | TRANSFERS | (set() if skipped else more)
    for result in judged:
        p50 = result["measure"]["p50"]
        figure = p50 / result["baseline"]["p50"] if "baseline" in result else p50
        assert 0 <= p50 <= result["measure"]["p99"]
        assert result["met"] == (figure <= result["target"])

    assert "cores" in report["host"]
    assert ("accelerator" in report) == (backend == "microvm")
    assert not list((home / "data/private").iterdir())


def test_a_container_is_measured_against_its_engine(site, home):
    with Podman(home / "podman") as engine:
        env = {"DOCKER_HOST": f"unix://{engine.socket}"}
        done = site.run(["bench", "--json", "--rounds", 1, "--backend", "container"], home, env)
        assert done.returncode == 0, done.stderr
        assert engine.containers() == []

    (judged,) = (result for result in json.loads(done.stdout)["results"] if "target" in result)
    assert judged["measure"]["name"] == "warm create + exec true"
    assert judged["baseline"]["name"] == "podman run --rm"


def test_an_unknown_backend_is_named(site, home):
    done = site.run(["bench", "--backend", "chroot"], home)
    assert done.returncode == 1
    assert b'"chroot"' in done.stderr
