"""Config files as editors save them give the clean result, or the line and the cause."""

import pytest
from harness.machines import refusal_to_serve
from plugins.support import statuses

CLEAN = '{\n  "plugins": {\n    "pool": {"enabled": false}\n  }\n}\n'


def saved(home, content):
    path = home / "config.json"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


ACCEPTED = {
    "clean": CLEAN,
    "line comments": "// first\n" + CLEAN.replace("\n", " // a {note},\n") + "// last",
    "block comments": "/* one\ntwo */" + CLEAN.replace(":", "/**/:"),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "all of them": "\ufeff" + CLEAN.replace("\n", " // é\r\n"),
}
REFUSED = {
    "trailing comma": (CLEAN.replace("false}", "false},"), "line 4", "trailing comma"),
    "comma and comment": (CLEAN.replace("false}", "false}, // off"), "line 4", "trailing comma"),
    "duplicate key": (CLEAN.replace('"pool"', '"pool": {}, "pool"'), "duplicate key", "pool"),
    "UTF-16": (CLEAN.encode("utf-16"), "UTF-16", "save it as UTF-8"),
    "UTF-16 without a BOM": (CLEAN.encode("utf-16-le"), "UTF-16", "save it as UTF-8"),
    "UTF-16BE without a BOM": (CLEAN.encode("utf-16-be"), "UTF-16", "save it as UTF-8"),
    "Latin-1": (CLEAN.replace("pool", "pôol").encode("latin-1"), "line 3", "UTF-8"),
    "cut short": (CLEAN[:-3], "line 4", "end of input"),
    "no object": ("[]", "must hold a JSON object"),
    "unknown key": ('{"default": {}}', '"default"', 'did you mean "defaults"'),
    "unknown inner key": ('{"defaults": {"cpu": 2}}', '"defaults.cpu"', 'did you mean "cpus"'),
    "wrong type": (CLEAN.replace("false", '"false"'), '"plugins.pool.enabled"', "true or false"),
}


@pytest.mark.parametrize("form", ACCEPTED)
def test_it_is_read_like_a_clean_file(site, home, form):
    assert statuses(site, home, saved(home, ACCEPTED[form]))["pool"]["state"] == "skipped"


@pytest.mark.parametrize("content", ["", "\ufeff\r\n", "// nothing yet\n"], ids=ascii)
def test_a_file_with_nothing_in_it_means_the_defaults(site, home, content):
    assert statuses(site, home, saved(home, content))["pool"]["state"] == "running"


@pytest.mark.parametrize("form", REFUSED)
def test_it_is_refused_with_the_file_and_the_cause(site, home, form):
    content, *words = REFUSED[form]
    path = saved(home, content)
    message = refusal_to_serve(site, home, path)
    assert all(word in message for word in (str(path), *words)), message


def test_a_missing_file_is_refused(site, home):
    assert "absent.json: No such file" in refusal_to_serve(site, home, home / "absent.json")
