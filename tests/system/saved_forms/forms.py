"""What editors and shells make of a text."""

import pytest

BOM = "\ufeff"

FORMS = {
    "clean": lambda text: text,
    "BOM": lambda text: BOM + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no last line break": lambda text: text.rstrip("\n"),
    "empty lines around": lambda text: f"\n{text}\n\n",
    "spaces at the ends of lines": lambda text: text.replace("\n", " \t\n"),
}

# Of a variable: from a .env file with CRLF, from `$(cat FILE)`, or pasted.
VALUES = {"CR": "{}\r", "BOM": BOM + "{}", "spaces": " {} "}

each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
each_value = pytest.mark.parametrize("spelt", [one.format for one in VALUES.values()], ids=VALUES)


def save(path, text):
    path.write_bytes(text.encode())
    return path
