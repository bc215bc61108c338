"""A script's block or a recipe that cannot be read is never passed over in silence."""

import pytest

BLOCKS = {
    "a capital": ("# /// Script\n# dependencies = []\n# ///\n", "first line must be exactly"),
    "a space after the start": ("# /// script \n# dependencies = []\n# ///\n", "first line"),
    "a space after the end": ("# /// script\n# dependencies = []\n# /// \n", "last must be"),
    "a tab for a space": ("# /// script\n#\tdependencies = []\n# ///\n", 'begin with "# "'),
    "a key in capitals": ("# /// script\n# Dependencies = []\n# ///\n", 'mean "dependencies"'),
}

RECIPES = {
    "UTF-16": ('{"base": "base"}'.encode("utf-16"), "UTF-16"),
    "a key in capitals": (b'{"Base": "base"}', 'did you mean "base"'),
    "a key twice": (b'{"base": "first", "base": "second"}', '"base" is given twice'),
    "curly quotes": ('{\n"base": \u201cbase\u201d}'.encode(), "line 2"),
}


@pytest.mark.parametrize(("script", "words"), BLOCKS.values(), ids=BLOCKS)
def test_a_block(box, script, words):
    arguments = {"sandbox_id": box.id, "code": script}
    result = box.api.request("POST", "/v1/tools/run_python_cell", arguments).ok()
    assert words in " ".join(result["structured"].get("notes", []))


@pytest.mark.parametrize(("content", "words"), RECIPES.values(), ids=RECIPES)
def test_a_recipe(node, home, content, words):
    (home / "recipe.json").write_bytes(content)
    done = node.cli("image", "build", home, "--name", "never")
    assert done.returncode != 0 and words in done.stderr.decode(), done.stderr
