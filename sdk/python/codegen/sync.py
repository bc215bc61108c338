"""Derives the sync half of the SDK from the async half."""

import re
import tempfile
from pathlib import Path

import unasync  # type: ignore[import-untyped]

# What threads and asyncio do differently. Each half has its own.
HAND_WRITTEN = "runtime.py"

# Any other name only loses its `Async`.
RENAMED = {
    "AbstractAsyncContextManager": "AbstractContextManager",
    "AnyIOBackend": "SyncBackend",
    "AsyncByteStream": "SyncByteStream",
    "aclose": "close",
    "aiter": "iter",
    "anext": "next",
    "enter_async_context": "enter_context",
}


def sources(half: Path) -> list[Path]:
    return sorted(file for file in half.glob("*.py") if file.name != HAND_WRITTEN)


def render(source: Path) -> str:
    names = {f"Async{name}": name for name in re.findall(r"\bAsync([A-Z]\w+)", source.read_text())}
    with tempfile.TemporaryDirectory() as folder:
        rule = unasync.Rule(str(source.parent), folder, additional_replacements=names | RENAMED)
        unasync.unasync_files([str(source)], [rule])
        return (Path(folder) / source.name).read_text()
