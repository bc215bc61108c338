"""The two container targets, and nodes that use their engines."""

import pytest
from harness.machines import plain_config
from harness.targets import ON_HOST
from harness.waiting import eventually

RUNTIMES = {target.runtime: target for target in ON_HOST if target.runtime}

on_each_runtime = pytest.mark.parametrize("target", RUNTIMES, indirect=True)
on_runsc = pytest.mark.parametrize("target", ["runsc"], indirect=True)


def engine_config(socket, backend="container", runtime=None, **plugins):
    """`backend` is the default one."""
    container = {"socket": str(socket)} | ({"runtime": runtime} if runtime else {})
    return plain_config(container=container, **plugins) | {"defaults": {"backend": backend}}


def container_ids(engine):
    return {record["Id"] for record in engine.containers()}


def cause_of_loss(box):
    eventually(lambda: box.api.request("GET", box.path).status != 200)
    return box.try_exec("true").refused(410, "sandbox_lost")
