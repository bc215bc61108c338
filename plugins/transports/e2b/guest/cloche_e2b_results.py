"""How a value looks to E2B's SDKs: the fields of their Result."""

from __future__ import annotations

import base64
import contextlib
import json
import sys
from typing import Any

import cloche_display
from cloche_display import attempt, clip

# A line to the node has at most 32 MiB. A form over its limit is left out.
MAX_FORM_BYTES = 2 << 20
MAX_FRAME_CELLS = 100_000

PNG_IN_BASE64 = "iVBORw0KGg"

# Those of IPython's protocol that the python tool has no use for.
TEXT_FORMS = [
    ("svg", "image/svg+xml", "_repr_svg_"),
    ("latex", "text/latex", "_repr_latex_"),
    ("javascript", "application/javascript", "_repr_javascript_"),
]


def as_plain(value: Any) -> Any:
    """NumPy's numbers and arrays have `tolist`."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def as_json(value: Any) -> Any:
    """None if it has no such form. JSON has no NaN, so that becomes null."""
    with contextlib.suppress(Exception):
        text = json.dumps(value, default=as_plain)
        if len(text) <= MAX_FORM_BYTES:
            return json.loads(text, parse_constant=lambda _name: None)
    return None


def as_base64(content: object) -> str | None:
    if isinstance(content, bytes) and len(content) <= MAX_FORM_BYTES:
        return base64.b64encode(content).decode()
    return None


def columns_of(value: Any) -> Any:
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(value, pandas.DataFrame) or value.size > MAX_FRAME_CELLS:
        return None
    return {str(name): column.tolist() for name, column in value.items()}


def result_of(value: Any) -> dict[str, Any]:
    result: dict[str, Any] = dict(cloche_display.forms_of(value))
    if isinstance(value, str):
        result["text"] = clip(value)
    if image := result.pop("image", None):
        result["png" if image.startswith(PNG_IN_BASE64) else "jpeg"] = image

    bundle = attempt(value, "_repr_mimebundle_")
    bundle = bundle if isinstance(bundle, dict) else {}
    for name, kind, method in TEXT_FORMS:
        form = bundle.get(kind) or attempt(value, method)
        if isinstance(form, str) and len(form) <= MAX_FORM_BYTES:
            result[name] = form

    structure = bundle.get("application/json") or attempt(value, "_repr_json_")
    if structure is None and isinstance(value, (dict, list)):
        structure = value
    result["json"] = as_json(structure)
    result["data"] = as_json(columns_of(value))
    result["pdf"] = as_base64(bundle.get("application/pdf") or attempt(value, "_repr_pdf_"))
    return {name: form for name, form in result.items() if form is not None}
