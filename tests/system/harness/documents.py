"""Reading what the docs tell their readers to type."""

import re

from harness.site import REPO


def code_blocks(page, language):
    text = (REPO / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
