"""`cloche cp` places its copies as `cp -r` does, alike in both directions."""

import io
import os
import shutil
import subprocess
import tarfile

import pytest
from cli.support import files_in, make_files, on_each_backend
from harness.waiting import PATIENCE

FILES = {
    "one.txt": "1",
    "two.txt": "2",
    "tree/leaf": "leaf",
    "tree/.hidden": "hidden",
    "tree/deep/er": "deeper",
    "there/kept": "kept",
    "there/one.txt": "old",
    "there/tree/leaf": "old",
    "there/tree/kept": "kept",
}


class Way:
    """Both sides start with the same files, so that `cp -r` can say what should happen."""

    def __init__(self, client, box, is_push):
        self.client = client
        self.box = box
        self.is_push = is_push
        self.local = client.home / "local"

    def prepare(self, line=":"):
        make_files(self.local, FILES)
        subprocess.run(["sh", "-ec", line], cwd=self.local, check=True)
        archive = subprocess.check_output(["tar", "-c", "-C", self.local, "."])
        self.box.push("/work/remote", archive).ok()

    def arguments(self, *paths):
        here, there = f"{self.local}/", f"{self.box.id}:remote/"
        source, target = (here, there) if self.is_push else (there, here)
        return ["cp", *(source + path for path in paths[:-1]), target + paths[-1]]

    def result(self):
        """A local folder with what the destination's side now holds."""
        if not self.is_push:
            return self.local
        archive, _, _ = self.box.stream(["tar", "-c", "-C", "remote", "."])
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(self.client.home / "result")
        return self.client.home / "result"


@pytest.fixture(params=["push", "pull"])
def way(request, client, box):
    return Way(client, box, request.param == "push")


def mode_of(path):
    return path.stat().st_mode & 0o7777


@pytest.mark.parametrize(
    "line",
    [
        "one.txt new.txt",
        "one.txt two.txt",
        "one.txt there",
        "one.txt there/",
        "tree new",
        "tree new/",
        "tree there",
        "tree/ there",
        "tree/. there",
        "tree/. new",
        "one.txt two.txt tree there",
    ],
)
def test_copies_land_where_cp_puts_them(client, home, way, line):
    way.prepare()
    model = shutil.copytree(way.local, home / "model")
    subprocess.run(["cp", "-r", *line.split()], cwd=model, check=True)

    assert client.output(*way.arguments(*line.split())) == ""
    assert files_in(way.result()) == files_in(model)


def test_missing_folders_are_made(client, way):
    way.prepare()
    client.output(*way.arguments("one.txt", "two.txt", "a/b/"))
    assert files_in(way.result() / "a") == {"b/one.txt": "1", "b/two.txt": "2"}


def test_modes_times_links_and_empty_folders_are_kept(client, way):
    way.prepare(
        "chmod 750 one.txt; cd tree; chmod 700 leaf deep; touch -d @1000000000 leaf; mkdir empty;"
        "ln -s deep to-folder; ln -s /absent dangling; ln leaf twin"
    )
    client.output(*way.arguments("one.txt", "tree", "new/"))

    tree = way.result() / "new/tree"
    assert mode_of(tree / "../one.txt") == 0o750
    assert (mode_of(tree / "leaf"), mode_of(tree / "deep")) == (0o700, 0o700)
    assert (tree / "leaf").stat().st_mtime == 1000000000
    assert (tree / "leaf").samefile(tree / "twin")
    assert str((tree / "to-folder").readlink()) == "deep"
    assert str((tree / "dangling").readlink()) == "/absent"
    assert (tree / "empty").is_dir()


def test_a_private_folder_stays_private(client, way):
    way.prepare("chmod 700 tree")
    client.output(*way.arguments("tree", "new"))
    assert mode_of(way.result() / "new") == 0o700


def test_a_folder_that_is_merged_into_keeps_its_mode(client, way):
    way.prepare("chmod 700 there")
    client.output(*way.arguments("tree/.", "there"))
    assert mode_of(way.result() / "there") == 0o700


def test_a_file_that_is_replaced_keeps_its_mode(client, way):
    way.prepare("chmod 600 two.txt")
    client.output(*way.arguments("one.txt", "two.txt"))
    assert mode_of(way.result() / "two.txt") == 0o600


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("absent there", "absent"),
        ("tree one.txt", "not a folder"),
        ("one.txt two.txt new", "not a folder"),
        ("one.txt two.txt/", "two.txt"),
    ],
)
def test_a_copy_that_cannot_be_made_changes_nothing(client, way, line, words):
    way.prepare()
    assert words in client.complaint(1, *way.arguments(*line.split()))
    assert files_in(way.result()) == FILES


def test_it_goes_on_after_a_source_that_is_missing(client, way):
    way.prepare()
    assert "absent" in client.complaint(1, *way.arguments("absent", "two.txt", "there"))
    assert (way.result() / "there/two.txt").read_text() == "2"


@on_each_backend
def test_files_come_back_byte_for_byte(client, box, home):
    contents = {"empty": b"", "a b:é": os.urandom(19000), "large": os.urandom(3 << 20)}
    for name, content in contents.items():
        (home / name).write_bytes(content)

    client.output("cp", *(f"./{name}" for name in contents), f"{box.id}:")
    client.output("cp", *(f"{box.id}:/work/{name}" for name in contents), "back/")
    assert {path.name: path.read_bytes() for path in (home / "back").iterdir()} == contents


def test_a_name_may_end_in_a_colon(client, box):
    box.put("notes:", b"text").ok()
    client.output("cp", f"{box.id}:notes:", "./copy")
    assert (client.home / "copy").read_text() == "text"


def test_a_pipe_can_be_the_source(client, box):
    client.output("cp", "/dev/stdin", f"{box.id}:piped", stdin=b"through a pipe")
    assert box.output("cat piped") == "through a pipe"


def test_stdout_can_be_the_destination(client, box, home):
    box.put("file", b"new\n").ok()
    arguments = ["cp", f"{box.id}:file", "/dev/stdout"]
    assert client.output(*arguments) == "new\n"

    (home / "log").write_text("earlier\n")
    with (home / "log").open("ab") as log:
        assert client.site.popen(arguments, home, client.env, stdout=log).wait(PATIENCE) == 0
    assert (home / "log").read_text() == "earlier\nnew\n"


def test_the_user_owns_what_is_pushed_and_limits_what_is_pulled(client, box, home):
    make_files(home, FILES)
    client.output("cp", "--user", "user", "one.txt", "tree", f"{box.id}:")
    assert box.output("stat -c %U one.txt tree tree/deep/er") == "user\n" * 3

    refusal = client.complaint(1, "cp", "--user", "user", f"{box.id}:/etc/shadow", ".")
    assert "Permission denied" in refusal


@pytest.mark.parametrize("paths", [["a"], ["a", "b"], ["x:a", "y:b"], ["a", "x:b", "y:c"]], ids=str)
def test_one_side_must_be_a_sandbox_and_the_other_not(client, paths):
    assert "ID:DST" in client.complaint(1, "cp", *paths)
