"""Limits on what is kept ready for a later call."""

import secrets
import threading
from contextlib import ExitStack

from egress.asking import fetch
from harness.duplex import LiveCommand
from harness.egress import allowing
from harness.host import is_alive, jail_folders, status
from harness.machines import listed_ids, machine_folder, plain_node
from harness.node import Node
from harness.origins import Origin
from harness.packages import Index, build_wheel, publish
from harness.probes import jailed_processes, name_of
from harness.waiting import PATIENCE, eventually
from limits.support import HOST
from python_tools.support import offline_config, without_environments


def test_connections_to_origins(node):
    """The origin answers when all have come, so that each needs a connection of its own."""
    for count in (16, 17):
        crowd = threading.Barrier(count, timeout=PATIENCE / 5)

        def answer(exchange, crowd=crowd):
            crowd.wait()
            exchange.answer(200, b"")

        with Origin(routes={"/": answer}) as origin:
            rule = {"host": HOST, "ports": [origin.port]}
            with node.api.create(egress=allowing(rule)) as box:
                at_once = ["curl", "-sS", "--parallel", "--parallel-immediate"]
                for _ in range(2):
                    box.output([*at_once, origin.url(HOST, f"/?[1-{count}]")])
            assert len(origin.connections) == count + (count - 16)


def test_workers_in_a_guest(site, home):
    """While all the others are busy, one is idle."""
    with plain_node(site, home) as node, ExitStack() as stack:
        box = node.api.create()
        fetch(box, f"http://{HOST}").denied()  # From now on, one waits for the next connection.

        commands = {}
        for _ in range(5):
            command = stack.enter_context(LiveCommand(box, ["cat"]))
            worker = eventually(lambda: parents_of(node, "cat") - set(commands)).pop()
            commands[worker] = command

        *staying, last = list(commands)[:3]
        for worker in (*staying, last):
            commands[worker].end_body()
            while "result" not in commands[worker].next_event():
                pass
            eventually(lambda one=worker: status(one).get("State", "S")[0] == "S")

        eventually(lambda: not is_alive(last))
        assert all(map(is_alive, staying))


def parents_of(node, name):
    named = (pid for pid in jailed_processes(node.process) if name_of(pid) == name)
    return {int(status(pid)["PPid"]) for pid in named}


def check_that_four_stay(steps, waiting):
    """Each step leaves one more machine for later. `waiting()` names all such."""
    kept = []

    def only_new_one():
        new = set(waiting()) - set(kept)
        return len(new) == 1 and new.pop()

    for step in steps:
        step()
        kept.append(eventually(only_new_one))
        eventually(lambda: set(waiting()) == set(kept[-4:]))
    assert len(kept) == 5


def test_shelves_of_interpreters(site, home):
    names = [f"new{secrets.token_hex(4)}" for _ in range(5)]

    def run(name):
        call = {"script": "import os; print(os.uname().nodename, end='')", "dependencies": [name]}
        result = node.api.request("POST", "/v1/tools/execute_python", call).ok()
        eventually(lambda: result["structured"]["stdout"] not in listed_ids(node.api))

    with Index() as index:
        for name in names:
            publish(index, build_wheel(name))
        own_site = without_environments(site, home / "cache")
        with Node(own_site, home / "node", offline_config(index)) as node:
            steps = [lambda name=name: run(name) for name in names]
            check_that_four_stay(steps, lambda: listed_ids(node.api))


def test_spare_vmms(site, home):
    """The first is for the golden snapshot, and each other for a checkpoint."""
    with plain_node(site, home) as node:
        parent = node.api.create(backend="microvm")
        own = machine_folder(node, parent)

        def branch():
            node.api.create(checkpoint=parent.checkpoint()["id"]).remove()

        steps = [lambda: None, *[branch] * 4]
        check_that_four_stay(steps, lambda: set(jail_folders(node.data_dir)) - {own})
