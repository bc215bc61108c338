"""How values and exceptions look to the caller: the Forms and Raised of messages.schema.json."""

from __future__ import annotations

import base64
import contextlib
import sys
import traceback
from typing import Any

from cloche_setting import MODULES

# The node cuts text to the operator's limit. This only keeps a message within bounds.
MAX_CHARACTERS = 1 << 20
MAX_IMAGE_BYTES = 8 << 20

# IPython's protocol, which pandas, Pillow, SymPy and others follow.
RICH_FORMS = [
    ("html", "text/html", "_repr_html_"),
    ("markdown", "text/markdown", "_repr_markdown_"),
    ("image", "image/png", "_repr_png_"),
    ("image", "image/jpeg", "_repr_jpeg_"),
]


def clip(text: str) -> str:
    excess = len(text) - MAX_CHARACTERS
    if excess <= 0:
        return text
    half = MAX_CHARACTERS // 2
    return f"{text[:half]}\n[... {excess} characters cut ...]\n{text[-half:]}"


def attempt(value: Any, method: str) -> Any:
    """A form that is broken is no reason to lose the others."""
    if hasattr(type(value), method):
        with contextlib.suppress(Exception):
            form = getattr(value, method)()
            return form[0] if isinstance(form, tuple) else form
    return None


def is_figure(value: object) -> bool:
    module = sys.modules.get("matplotlib.figure")
    return module is not None and isinstance(value, module.Figure)


def forms_of(value: Any) -> dict[str, str]:
    forms = {"text": clip(repr(value))}
    bundle = attempt(value, "_repr_mimebundle_")
    bundle = dict(bundle) if isinstance(bundle, dict) else {}

    if is_figure(value):
        import cloche_figures

        bundle["image/png"] = cloche_figures.render(value)
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close(value)

    for name, kind, method in RICH_FORMS:
        form = None if name in forms else bundle.get(kind) or attempt(value, method)
        if name == "image" and isinstance(form, bytes):
            forms[name] = base64.b64encode(form).decode() if len(form) <= MAX_IMAGE_BYTES else ""
        elif name == "image" and isinstance(form, str):
            with contextlib.suppress(ValueError):
                forms[name] = base64.b64encode(base64.b64decode(form)).decode()
        elif isinstance(form, str):
            forms[name] = clip(form)
    return forms


def describe(error: BaseException) -> dict[str, Any]:
    report = traceback.TracebackException.from_exception(error)

    # Ours come before the cell's, and after them if it was interrupted.
    stack = report.stack
    own = [not frame.filename.startswith(MODULES) for frame in stack]
    first = next((i for i, frame in enumerate(stack) if frame.filename.startswith("<cell")), 0)
    stack[:] = [frame for i, frame in enumerate(stack) if own[i] and i >= first]
    if isinstance(error, SyntaxError) and not any("<cell" in frame.filename for frame in stack):
        stack[:] = []

    places = [(frame.filename, frame.lineno, frame.name, frame.line) for frame in stack]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno, "<module>", (error.text or "").strip()))

    try:
        message = str(error)
    except Exception:
        message = "<its __str__ failed>"

    return {
        "name": type(error).__name__,
        "message": clip(message),
        "text": clip("".join(report.format())),
        "frames": [
            {"file": file, "line": line or 0, "function": function, "source": clip(source or "")}
            for file, line, function, source in places
        ],
    }
