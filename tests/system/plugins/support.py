"""Building the sample plugin, and asking what became of plugins."""

import json
import subprocess
from pathlib import Path

from harness.site import REPO

SAMPLE = Path(__file__).with_name("sample.c")


def build_sample(home, stem="sample", source=SAMPLE, **macros):
    """Returns its config entry. Strings are passed as C literals, and bytes as they are."""
    flags = [
        f"-D{name}={value.decode() if isinstance(value, bytes) else json.dumps(value)}"
        for name, value in macros.items()
    ]
    library = Path("lib") / f"{stem}.so"
    (home / "lib").mkdir(exist_ok=True)

    strict = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    inputs = [f"-I{REPO / 'api'}", source]
    subprocess.run(
        ["cc", *strict, "-shared", "-fPIC", "-pthread", *flags, *inputs, "-o", home / library],
        check=True,
    )
    return {"library": str(library)}


def statuses(site, home, config_file, exit_code=0):
    """`cloche plugins --json`, by name."""
    result = site.run(["plugins", "--json", "--config", config_file], home)
    assert result.returncode == exit_code, (result.stdout, result.stderr)
    return {plugin["name"]: plugin for plugin in json.loads(result.stdout)}
