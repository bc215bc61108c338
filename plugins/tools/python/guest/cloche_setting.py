"""What scripts and cells find around them."""

import os
import sys

MODULES = os.path.dirname(__file__)
OUTPUT_VARIABLE = "CLOCHE_OUTPUT_DIR"

# The interpreter of cells, if this process is that. It takes figures itself.
notebook: object = None


def prepend(variable: str, folder: str) -> None:
    others = [
        one for one in os.environ.get(variable, "").split(os.pathsep) if one and one != folder
    ]
    os.environ[variable] = os.pathsep.join([folder, *others])


def prepare(output_folder: str) -> None:
    os.environ[OUTPUT_VARIABLE] = output_folder
    try:  # noqa: SIM105 - contextlib would cost every script a millisecond.
        os.makedirs(output_folder, exist_ok=True)
    except OSError:
        pass

    # Programs that the code starts inherit the backend, so they must find it too.
    os.environ.setdefault("MPLBACKEND", "module://cloche_figures")
    prepend("PYTHONPATH", MODULES)

    if sys.prefix != sys.base_prefix:
        os.environ["VIRTUAL_ENV"] = sys.prefix
    prepend("PATH", os.path.dirname(sys.executable))

    # So that a shared file can be imported.
    sys.path.insert(0, os.getcwd())
