"""Removing a plugin's file removes its feature, and nothing else."""

import dataclasses
import shutil

import pytest
from harness.machines import write_config
from harness.site import install
from plugins.support import statuses

ON_THE_TOOLBOX = dict.fromkeys(("mcp", "python", "sandbox-tools", "state-tools"), "toolbox/1")
ON_A_BACKEND = {"pool": "backend/1", "toolbox": "backend/1", **ON_THE_TOOLBOX}

# For each plugin: those that cannot run without it, and what their reason names.
DEPENDENTS = {
    "guest-client": {
        **dict.fromkeys(("egress-proxy", "microvm", "namespace"), "guest/1"),
        **dict.fromkeys(("git", "language-servers"), "commands/1"),
        **ON_A_BACKEND,
    },
    "images": {**dict.fromkeys(("collector", "microvm", "namespace"), "images/1"), **ON_A_BACKEND},
    "serial": {"microvm": '"serial"'},
    "unix": {"namespace": '"unix"'},
    "toolbox": ON_THE_TOOLBOX,
    **{name: {} for name in ON_THE_TOOLBOX},
    **{name: {} for name in ("http", "microvm", "namespace", "pool", "vsock", "dir", "collector")},
    **{name: {} for name in ("git", "language-servers", "allowlist", "egress-proxy")},
    **{name: {} for name in ("secrets-env", "secrets-file", "secrets-vault")},
    **{name: {} for name in ("container", "vsock-unix")},
    **{name: {} for name in ("cluster-etcd", "e2b", "journal", "metrics", "store-s3")},
}


@pytest.fixture(scope="module")
def complete(site, scratch):
    home = site.own(scratch / "complete")
    return statuses(site, home, write_config(home, {}))


@pytest.fixture
def without(site, home):
    def remove(name):
        reduced = dataclasses.replace(site, prefix=install(home / "product"))
        (reduced.plugin_dir / f"{name}.so").unlink()
        return reduced

    yield remove
    shutil.rmtree(home / "product")


def run_on(site, home, backend):
    return site.run(["run", "--backend", backend, "--", "echo", "works"], home)


def test_every_plugin_is_tried_here(complete):
    assert set(complete) == set(DEPENDENTS)


@pytest.mark.parametrize("name", DEPENDENTS)
def test_only_what_requires_it_is_skipped(without, complete, home, name):
    found = statuses(without(name), home, write_config(home, {}))
    assert set(found) == set(complete) - {name}

    for other, plugin in found.items():
        if need := DEPENDENTS[name].get(other):
            assert plugin["state"] == "skipped"
            assert need in plugin["reason"]
        else:
            assert plugin["state"] == complete[other]["state"]


@pytest.mark.parametrize("name", ["egress-proxy", "microvm", "pool", "serial", "toolbox", "vsock"])
def test_namespaces_work_without_it(without, home, name):
    assert run_on(without(name), home, "namespace").stdout == b"works\n"


@pytest.mark.parametrize("name", ["namespace", "unix"])
def test_microvms_work_without_it(without, home, name):
    assert run_on(without(name), home, "microvm").stdout == b"works\n"


@pytest.mark.parametrize(
    ("name", "backend", "words"),
    [
        ("guest-client", "namespace", b"requires guest/1"),
        ("images", "namespace", b"requires images/1"),
        ("images", "auto", b"no backend works"),
        ("http", "namespace", b'needs the plugin "http"'),
        ("microvm", "microvm", b'no backend "microvm"'),
        ("namespace", "namespace", b'no backend "namespace"'),
        ("serial", "microvm", b'requires the plugin "serial"'),
        ("unix", "namespace", b'requires the plugin "unix"'),
    ],
)
def test_using_its_feature_says_what_is_missing(without, home, name, backend, words):
    result = run_on(without(name), home, backend)
    assert (result.returncode, result.stdout) == (125, b"")
    assert words in result.stderr


@pytest.mark.parametrize("name", ["mcp", "toolbox"])
def test_the_mcp_server_says_what_is_missing(without, home, name):
    result = without(name).run(["mcp"], home)
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"mcp/1" in result.stderr
