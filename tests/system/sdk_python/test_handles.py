"""`with` blocks, reprs and errors, as Python programs meet them."""

import pickle
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import MappingProxyType

import cloche
import pytest
from cloche import Client, ClocheError, Sandbox
from harness.site import REPO
from sdk_python.support import live_ids


def open_descriptors():
    return len(list(Path("/proc/self/fd").iterdir()))


def test_leaving_the_block_deletes_the_sandbox_and_closes_its_connections(node):
    before = open_descriptors()
    with Sandbox.create() as box:
        assert live_ids(node) == [box.id]
        assert b"".join(output.stdout for output in box.exec_stream("cat", stdin="x")) == b"x"

    assert live_ids(node) == []
    with pytest.raises(cloche.NotFoundError):
        box.exec("true")
    assert open_descriptors() <= before


@pytest.mark.parametrize("is_gone", [False, True])
def test_an_exception_passes_through_the_block(node, is_gone):
    with pytest.raises(ZeroDivisionError), Sandbox.create() as box:
        if is_gone:
            box.delete()
        raise ZeroDivisionError
    assert live_ids(node) == []


def test_a_failed_delete_is_raised_only_where_it_masks_nothing(box, caplog):
    stranger = Sandbox(box.id, client=Client(token="wrong"))
    with stranger.client, pytest.raises(cloche.UnauthenticatedError), stranger:
        pass

    with pytest.raises(ZeroDivisionError), stranger:
        raise ZeroDivisionError
    assert f"{stranger!r} was left behind" in caplog.text


def test_children_outlive_their_parent_and_go_with_their_own_block(node):
    with Sandbox.create() as parent:
        children = parent.fork(3)

    with children:
        children[1].delete()
        assert [child.record.parent_id for child in children] == [parent.id] * len(children)
        assert children[0].exec("hostname").stdout == f"{children[0].id}\n"
    assert live_ids(node) == []


def test_jobs_go_with_their_blocks(box):
    with box.processes.start("sleep 3000"), box.sessions.open(), box.terminals.open():
        assert [job.kind for job in box.processes.list()] == ["process", "session", "terminal"]
    assert box.processes.list() == []


def test_a_terminal_keeps_what_follows_the_awaited_text(box):
    terminal = box.terminals.open("printf 'one two three'")
    reads = [terminal.read_until(text) for text in ("one", "two", "never", "never")]
    assert reads == [b"one", b" two", b" three", b""]


def test_no_secret_is_in_a_repr(node, box):
    preview = box.ports.create_preview(8000)
    shown = repr([box, vars(box.files), box.record, box.client, vars(box.client), preview])

    assert box.id in shown
    assert not any(secret in shown for secret in (node.api.token, box.token, preview.url))


def test_a_malformed_token_is_not_quoted():
    with pytest.raises(cloche.InvalidArgumentError) as refusal:
        Client(token="secret\nvalue")
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("token", [None, "", " "])
def test_a_missing_token_never_becomes_the_admins(token):
    with pytest.raises(cloche.InvalidArgumentError, match="leave it out"):
        Client(token=token)


def test_a_handle_from_an_id_has_no_record_until_it_asks(box):
    again = Sandbox(box.id, client=box.client)
    with pytest.raises(AttributeError, match="refresh"):
        _ = again.record

    again.refresh()
    assert again.isolation == "namespace"
    assert abs(again.record.created_at - datetime.now(UTC)) < timedelta(minutes=10)


@pytest.mark.parametrize("name", ["", ".", "..", "../.."])
def test_an_id_never_leads_to_another_route(node, box, name):
    with pytest.raises((cloche.NotFoundError, cloche.InvalidArgumentError)):
        box.processes.handle(name).remove()
    assert live_ids(node) == [box.id]


def test_any_sequence_or_mapping_will_do(box):
    result = box.exec(("printenv", "A"), env=MappingProxyType({"A": "é"}))
    assert result.stdout == "é\n"


def test_errors_have_a_class_for_each_code_and_cross_processes(box):
    table = (REPO / "api/openapi.yaml").read_text().partition("| status | `code` |")[2]
    codes = table.partition("headers:")[0].split("`")[1::2]
    errors = [ClocheError.from_failure({"code": code, "message": ""}) for code in codes]
    assert len({type(error) for error in errors} - {ClocheError}) == len(codes) > 10

    with pytest.raises(cloche.NotFoundError) as refusal:
        box.files.read("missing")
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (type(copy), vars(copy)) == (cloche.NotFoundError, vars(refusal.value))


def test_python_results_are_typed_and_hold_their_files(box):
    python = box.client.python
    script = python.execute("open('/work/out/note.txt', 'w').write('kept')")
    assert [file.name for file in script.files] == ["note.txt"]
    assert "kept" in [part.text for part in script.content]

    assert box.run_python_cell("1 / 0").exception.traceback[-1].line == 1
    assert python.validate("pass", dependencies=["Six"]).dependencies == ["six"]
    assert python.check_environment().limits.default_timeout_seconds == 30
