"""Every example runs. They share this process, since the extras take seconds to import."""

import re
import runpy

import pytest
from harness.documents import code_blocks
from harness.site import REPO
from sdk_python.support import live_ids

EXAMPLES = REPO / "examples/python"

OUTPUTS = {
    "best_of_three.py": "best: lzma\n",
    "fix_the_shop.py": "before: 1\nafter: 0\nchanged: basket.py\nmended: True\n",
    "hello.py": "42\n",
    "langchain_agent.py": "It is in `answer`.\n42\n",
    "openai_agent.py": "It ran.\n42\n",
}


@pytest.mark.parametrize("name", sorted(file.name for file in EXAMPLES.glob("*.py")))
def test_an_example_runs_and_leaves_nothing(node, capsys, name):
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    assert capsys.readouterr().out == OUTPUTS[name]
    assert live_ids(node) == []


def test_the_manual_runs_and_prints_what_its_comments_say(node, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    names, promises = {}, 0
    for block in code_blocks("docs/sdk-python.md", "python"):
        exec(block, names)
        printed = capsys.readouterr().out.splitlines()
        promised = re.findall(r"print\(.*\)  # (.*)", block)
        assert [line for line in printed if line in promised] == promised, block
        promises += len(promised)

    assert promises > 0
    assert live_ids(node) == []
