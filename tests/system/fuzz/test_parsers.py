"""libFuzzer finds nothing in the parsers of outside bytes. The targets are in tests/fuzz."""

import os
import re
import subprocess

import pytest
from fuzz.seeds import SEEDS
from harness.site import REPO, finished_build

SEED = int(os.environ.get("CLOCHE_TEST_SEED", "6"))
SECONDS = os.environ.get("CLOCHE_TEST_FUZZ_SECONDS")
BRIEF_RUNS = 10_000

# A parser that goes wrong is to reach no file and no server.
JAIL = ["bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev"]


def test_every_target_has_seeds():
    targets = {source.stem for source in (REPO / "tests/fuzz").glob("*.cc")} - {"support"}
    assert targets == SEEDS.keys()


@pytest.mark.parametrize("target", SEEDS)
def test_no_input_breaks_a_parser(target, tmp_path):
    build = finished_build("fuzzing")
    if build is None:
        pytest.skip("there is no build for fuzzing; `tests/run` makes it")

    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(SEEDS[target]):
        (corpus / str(number)).write_bytes(seed)

    jail = [*JAIL, "--proc", "/proc", "--bind", tmp_path, tmp_path, "--chdir", tmp_path]
    length = f"-max_total_time={SECONDS}" if SECONDS else f"-runs={BRIEF_RUNS}"
    done = subprocess.run(
        [*jail, build / f"bin/fuzz-{target}", length, f"-seed={SEED}", "-max_len=4096", corpus],
        env={**os.environ, "TMPDIR": "/dev/shm"},
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    assert done.returncode == 0, done.stderr[-8000:]

    # It has run its course, and has found paths that the seeds do not take.
    print(re.findall(r"^#\d+\s+DONE.*", done.stderr, re.MULTILINE)[0])
    assert len(list(corpus.iterdir())) > len(SEEDS[target])
