"""`cloche image build`, from a base that has only busybox."""

import json

import pytest
from harness import oci
from images.support import (
    complaint,
    folder_of,
    image_cli,
    leaving_nothing,
    mark_of,
    new_image,
    new_name,
)


@pytest.fixture(scope="module")
def node(lone_node_for):
    running = lone_node_for("namespace-root")
    oci.load(running.api, "tiny", new_image(Env=["INHERITED=base"], User="9"))
    return running


def write_recipe(folder, **recipe):
    folder.mkdir(exist_ok=True)
    (folder / "recipe.json").write_text(json.dumps({"base": "tiny", **recipe}))
    return folder


def failure_of(node, recipe):
    with leaving_nothing(node):
        message = complaint(node, "build", recipe, "--name", "tiny")
    builders = [one for one in node.api.all("sandboxes") if "cloche.role" in one.get("labels", {})]
    assert builders == []
    return message


def test_every_part_of_a_recipe(node, home):
    (home / "src/inner").mkdir(parents=True)
    (home / "src/inner/data").write_text("data\n")
    (home / "tool").write_text("#!/bin/sh\necho tool $MODE\n")
    (home / "tool").chmod(0o755)
    write_recipe(
        home,
        files={"tool": "/usr/local/bin/tool", "src": "/srv/app"},
        commands=["/usr/local/bin/tool >log", "cat inner/data >>log; id -u >>log; echo noise"],
        env={"MODE": "built"},
        workdir="/srv/app",
        user="7:8",
    )

    result = node.cli("image", "build", home, "--name", "built")
    assert (result.returncode, result.stdout) == (0, b"built\n"), result.stderr
    assert b"[4/4] cat inner/data" in result.stderr
    assert b"\nnoise\n" in result.stderr

    env = {"INHERITED": "base", "MODE": "built"}
    config = node.api.get("images", "built").ok()["config"]
    assert config == {"env": env, "workdir": "/srv/app", "user": "7:8"}
    with node.api.create(image="built") as box:
        assert box.output("cat log; echo $(id -u) $(id -g)") == "tool built\ndata\n0\n7 8\n"
        assert box.output("stat -c %u:%g inner/data") == "0:0\n"


def test_a_recipe_as_a_windows_editor_leaves_it(node, home):
    lines = ["\ufeff// Mine", "{", '"base": "tiny", /* small */', '"commands": [']
    lines += ['"echo -n a//b >/mark",', "],", "}"]
    (home / "mine.json").write_bytes("\r\n".join(lines).encode())

    name = image_cli(node, "build", home / "mine.json", "--name", new_name())["name"]
    assert mark_of(node, name) == "a//b"


def test_without_a_server_a_built_image_is_the_base_of_the_next(node, home):
    for base, name in (("tiny", "step"), ("step", "step")):
        write_recipe(home, base=base, commands=["echo line >>/lines"])
        result = node.site.run(
            ["image", "build", home, "--name", name, "--backend=namespace"], home
        )
        assert result.returncode == 0, result.stderr
    with node.api.create(image="step") as box:
        assert box.output("cat /lines; id -u") == "line\nline\n9\n"


def test_the_image_has_no_trace_of_its_builder(node, home):
    recipe = write_recipe(home, commands=["cat /etc/hostname /etc/machine-id >/identity"])
    record = image_cli(node, "build", recipe, "--name", new_name())
    assert record["config"]["env"] == {"INHERITED": "base"}

    tree = folder_of(node, record["digest"]) / "rootfs"
    found = {path for path in tree.rglob("*") if path.is_symlink() or not path.is_dir()}
    assert {path.name for path in found if path.parent != tree / "bin"} == {"mark", "identity"}
    with node.api.create(image=record["name"]) as box:
        builders, own = box.output("cat /identity"), box.output("cat /etc/hostname /etc/machine-id")
        assert len({*builders.split(), *own.split()}) == 4


def test_a_failing_command_names_its_step(node, home):
    commands = ["true", "echo trouble >&2; exit 3", "echo unreached"]
    message = failure_of(node, write_recipe(home, commands=commands))
    assert 'the step "echo trouble >&2; exit 3" ended with code 3' in message
    assert "\ntrouble\n" in message
    assert "unreached" not in message


@pytest.mark.parametrize(
    ("recipe", "words"),
    [
        ({"comands": []}, 'did you mean "commands"'),
        ({"commands": "true"}, '"commands" must be'),
        ({"base": "tiyn"}, 'did you mean "tiny"'),
        ({"workdir": "app"}, '"workdir" must be an absolute path'),
        ({"env": {"A=B": ""}}, '"A=B"'),
        ({"files": {"absent": "/a"}}, "does not exist"),
        ({"files": {"recipe.json": "a"}}, "absolute path"),
        ({"packages": ["hello"]}, "neither apt-get nor apk"),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_a_bad_recipe_names_the_cause(node, home, recipe, words):
    assert words in failure_of(node, write_recipe(home, **recipe))


def test_the_credentials_of_the_hosts_index_stay_out_of_the_build(node, home):
    env = node.client_env() | {"PIP_INDEX_URL": "http://me:hidden@127.0.0.1:9/simple"}
    recipe = write_recipe(home, python_packages=["tiny_tool"])
    result = node.site.run(["image", "build", recipe, "--name", "unmade"], home, env)

    assert result.returncode == 1
    assert b"PIP_INDEX_URL holds credentials" in result.stderr
    assert b"hidden" not in result.stderr


@pytest.mark.parametrize("source", ["../recipes", "{}/recipes", "link", ".."])
def test_a_file_outside_the_recipes_folder_is_refused(node, home, source):
    (home / "recipes").write_text("private")
    recipe = write_recipe(home / "recipe", files={source.format(home): "/taken"})
    (recipe / "link").symlink_to(home / "recipes")
    assert "outside the recipe's folder" in failure_of(node, recipe)


def test_a_link_in_a_copied_folder_stays_a_link(node, home):
    (home / "private").write_text("private")
    recipe = write_recipe(home / "recipe", files={".": "/app"})
    (recipe / "link").symlink_to(home / "private")

    with node.api.create(image=image_cli(node, "build", recipe, "--name", "app")["name"]) as box:
        assert box.output("readlink /app/link") == f"{home}/private\n"
