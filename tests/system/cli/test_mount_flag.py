"""`--mount` and the config's `mounts`: who may share what, and where it appears."""

import pytest
from cli.support import files_in, make_files
from harness.machines import listed_ids, plain_config, plain_node, refusal_to_serve, write_config
from harness.mcp_client import McpServer, failure, success


@pytest.fixture(autouse=True)
def folders(home):
    make_files(home, {"project/a": "a", "project/inner/hidden": "", "at 10:30/b": "b", "one": "1"})


def mcp(site, home, *flags):
    return McpServer(site, home, *flags, config=plain_config())


def test_folders_and_files_appear_where_they_are_told_in_any_order(alone, home):
    (home / "link").symlink_to("project")
    mounts = ["at 10:30:/new/place/inner", "link/:/new/place", "one:/etc/one:rw"]
    line = "cd /new/place; cat a inner/* /etc/one; printf 2 >/etc/one"
    flags = [word for mount in mounts for word in ("--mount", mount)]
    assert alone.output("run", *flags, "--", "sh", "-c", line) == "ab1"
    assert (home / "one").read_text() == "2"


def test_the_current_folder_can_be_the_working_folder(alone, home):
    alone.output("run", "--mount", ".:/work:rw", "--", "cp", "one", "two")
    assert (home / "two").read_text() == "1"


@pytest.mark.parametrize(
    ("mount", "words"),
    [
        ("project", "DIR:DST"),
        ("project:", "DIR:DST"),
        (":/mnt", "DIR:DST"),
        ("project:rw", "DIR:DST"),
        ("project:/mnt:write", "rw"),
        ("absent:/mnt", '"absent"'),
        ("project:relative", "absolute"),
        ("project:/", "needs its own"),
        ("project:/proc/sys", "its own /proc"),
        ("project:/mnt/../dev", "its own /dev"),
        ("project:/etc/passwd", "/etc/passwd"),
        ("one:/usr", "/usr"),
    ],
)
def test_a_bad_mount_is_explained_and_nothing_runs(alone, mount, words):
    assert words in alone.complaint(125, "run", "--mount", mount, "--", "echo", "ran")


def test_two_mounts_cannot_have_one_target(alone):
    flags = ["--mount", "project:/mnt", "--mount", "at 10:30:/mnt/"]
    assert "/mnt" in alone.complaint(125, "run", *flags, "--", "echo", "ran")


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("mcp", ["--mount", "project/inner:/elsewhere"]),
        ("mcp", ["--copy", "project/inner:/copy"]),
        ("mcp", ["--copy", "project/away:/copy"]),
        ("mcp", ["--copy", ".:/copy"]),
        ("mcp", ["--output-dir", "project/new"]),
        ("run", ["--copy-out", "/tmp:project/inner", "--", "true"]),
    ],
)
def test_no_path_is_used_that_a_sandbox_could_turn_into_a_link(alone, home, command, flags):
    (home / "project/away").symlink_to(home / "one")
    status = 1 if command == "mcp" else 125
    assert "writable mount" in alone.complaint(status, command, "--mount", "project:/p:rw", *flags)


def test_a_folder_of_a_writable_mount_can_be_made_read_only_in_its_place(alone, home):
    flags = ["--mount", "project:/p:rw", "--mount", "project/inner:/p/inner"]
    line = "cd /p; mv inner moved; rm -r inner; touch inner/new new"
    alone.output("run", *flags, "--", "sh", "-c", f"({line}) 2>/dev/null; true")
    assert files_in(home / "project") == {"a": "a", "inner/hidden": "", "new": ""}


def test_no_sandbox_can_write_where_it_could_replace_the_nodes_own_folders(alone, home):
    flags = ["--mount", f"{home.parent}:/mnt:rw"]
    assert "Cloche's own" in alone.complaint(125, "run", *flags, "--", "echo", "ran")


def test_a_microvm_refuses_and_points_to_copy(alone, site, home):
    flags = ["--backend", "microvm", "--mount", "project:/mnt"]
    assert "use --copy" in alone.complaint(125, "run", *flags, "--", "echo", "ran")
    assert "use --copy" in alone.complaint(1, "mcp", *flags)


def test_a_client_of_a_running_node_cannot_share_a_folder(node, client, home):
    before = listed_ids(node.api)
    flags = ["--mount", "project:/mnt"]
    assert "use --copy" in client.complaint(125, "run", *flags, "--", "echo", "ran")
    assert "use --copy" in client.complaint(1, "mcp", *flags)
    assert "use --copy" in client.complaint(1, "create", *flags)

    spec = {"mounts": [{"source": str(home / "project"), "target": "/mnt"}]}
    for path in ("/v1/sandboxes", "/v1/tools/create_sandbox"):
        assert "mounts" in node.api.request("POST", path, spec).refused(400, "invalid_argument")
    assert listed_ids(node.api) == before


def test_the_operator_shares_with_the_api_and_with_tools_in_the_config(site, home):
    for_api = {"mounts": [{"source": str(home / "project"), "target": "/mnt"}]}
    for_tools = {"mounts": [{"source": str(home / "at 10:30"), "target": "/mnt", "writable": True}]}
    pool = {"pools": [{"backend": "namespace", "image": "base", "warm": 1}]}
    with plain_node(site, home / "node", http=for_api, toolbox=for_tools, pool=pool) as node:
        box = node.api.create()
        assert box.output("cat /mnt/a") == "a"
        assert box.put("/mnt/a", b"changed").status >= 400

        script = {"script": "import shutil; shutil.copy('/mnt/b', '/mnt/c')"}
        node.api.request("POST", "/v1/tools/execute_python", script).ok()

        node.stop()
        node.start()
        box.api = node.api
        make_files(home, {"project/later": "live"})
        assert box.output("cat /mnt/a /mnt/later") == "alive"
    assert files_in(home / "at 10:30") == {"b": "b", "c": "b"}


@pytest.mark.parametrize("plugin", ["http", "toolbox"])
def test_a_node_does_not_start_with_a_mount_that_is_missing(site, home, plugin):
    mounts = {"mounts": [{"source": str(home / "absent"), "target": "/mnt"}]}
    config = write_config(home, plain_config(**{plugin: mounts}))
    assert str(home / "absent") in refusal_to_serve(site, home, config)


def test_mcp_lists_its_mounts_and_gives_them_to_each_sandbox(site, home):
    with mcp(site, home, "--mount", "project:/in", "--mount", "at 10:30:/out:rw") as server:
        tools = server.tools()
        for name in ("execute_python", "run_python_cell", "create_sandbox"):
            description = tools[name]["description"]
            assert "/in (read-only), /out (changes reach the user)" in description
            assert str(home) not in description

        copying = "import shutil; shutil.copy('/in/a', '/out/{}'); open('/in/a', 'w')"
        script = success(server.call("execute_python", script=copying.format("script")))
        cell = success(server.call("run_python_cell", code=copying.format("cell")))
        assert "Read-only" in script["stderr"] and "Read-only" in cell["exception"]["message"]

        sandbox_id = success(server.call("create_sandbox"))["sandbox_id"]
        success(server.call("exec", sandbox_id=sandbox_id, command="cp /in/a /out/exec"))
        result = server.call("write_file", sandbox_id=sandbox_id, path="/in/a", content="")
        assert "Read-only" in failure(result)
    assert files_in(home / "at 10:30") == {"b": "b", "script": "a", "cell": "a", "exec": "a"}


def test_a_mount_at_work_moves_the_output_folder_and_descriptions_say_where(site, home):
    with mcp(site, home, "--mount", "project:/work") as server:
        assert "is /tmp/out." in server.tools()["execute_python"]["description"]
        result = server.call("execute_python", script="import shutil; shutil.copy('a', '/tmp/out')")
        assert [file["name"] for file in success(result)["files"]] == ["a"]
