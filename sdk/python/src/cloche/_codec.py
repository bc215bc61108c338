"""Turns arguments into requests, and replies into the types of `models`."""

import dataclasses
import functools
import json
import os
import re
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from .errors import ClocheError, InternalError, InvalidArgumentError

T = TypeVar("T")

Fields = Mapping[str, Any]
"""Of a body or a query. Those that are None are left out, so the node's defaults apply."""

_QUOTED_BYTES = 200


def segment(name: str | int) -> str:
    """One step of a route, which can never lead to another route."""
    if not isinstance(name, str | int):
        raise TypeError(f"an id or a name must be text, not {type(name).__name__}")
    if name == "":
        raise InvalidArgumentError("an id or a name cannot be empty")

    step = quote(str(name), safe="")
    return "/" + (step.replace(".", "%2E") if step in (".", "..") else step)


def command_fields(command: str | Sequence[str] | None) -> dict[str, Any]:
    if isinstance(command, os.PathLike):
        return {"argv": [command]}
    return {"command" if isinstance(command, str) else "argv": command}


def octal(mode: str | None) -> str | None:
    # In a query, 0o644 would pass as the mode 420.
    if not isinstance(mode, str | None):
        raise TypeError(f'`mode` must be octal text, such as "755", not {type(mode).__name__}')
    return mode


def label_fields(labels: Mapping[str, str] | None) -> dict[str, Any]:
    if not isinstance(labels, Mapping | None):
        raise TypeError(f"`labels` must be a dict, not {type(labels).__name__}")
    return {"label": [f"{name}={value}" for name, value in (labels or {}).items()]}


def encode_query(fields: Fields) -> str:
    spelled = {
        name: str(value).lower() if isinstance(value, bool) else value
        for name, value in fields.items()
        if value is not None
    }
    text = urlencode(spelled, doseq=True, quote_via=quote)
    return f"?{text}" if text else ""


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"a field holds text, numbers, lists and dicts, not {type(value).__name__}")


_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=_plain)


def encode_body(fields: Fields) -> bytes:
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        return _ENCODER.encode(given).encode()
    except (TypeError, ValueError):
        _name_the_fault(given)
        raise


def _name_the_fault(fields: Fields) -> None:
    for name, value in fields.items():
        try:
            _ENCODER.encode(value)
        except (TypeError, ValueError) as error:
            raise type(error)(f"`{name}` cannot be sent: {error}") from None


def parse(text: bytes) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except ValueError:
        document = None

    if not isinstance(document, dict):
        raise InternalError(f"the server answered {text[:_QUOTED_BYTES]!r}; is it a Cloche node?")
    return document


def refusal(status: int, body: bytes) -> ClocheError:
    try:
        return ClocheError.from_failure(json.loads(body)["error"])
    except (KeyError, TypeError, ValueError):
        return InternalError(
            f"the server answered {status} with {body[:_QUOTED_BYTES]!r}; is it a Cloche node?"
        )


def decode(model: type[T], value: object) -> T:
    try:
        decoded: T = _decoder(model)(value)
    except (AttributeError, TypeError, ValueError) as error:
        raise InternalError(f"the reply is not a valid {model.__name__}: {error}") from error
    return decoded


_decoders: dict[object, Callable[[Any], Any]] = {}


def _decoder(annotation: Any) -> Callable[[Any], Any]:
    if annotation not in _decoders:
        _decoders[annotation] = _make_decoder(annotation)
    return _decoders[annotation]


def _make_decoder(annotation: Any) -> Callable[[Any], Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):  # Always `X | None`, and nulls never get here.
        return _decoder(arguments[0])
    if origin is list:
        item = _decoder(arguments[0])
        return lambda values: [item(value) for value in values]
    if origin is dict:
        item = _decoder(arguments[1])
        return lambda values: {name: item(value) for name, value in values.items()}
    if annotation is datetime:
        return _decode_time
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        fields = {field.name: _decoder(field.type) for field in dataclasses.fields(annotation)}
        return functools.partial(_decode_fields, annotation, fields)
    return lambda value: value


def _decode_fields(model: type[T], known: Mapping[str, Callable[[Any], Any]], given: Fields) -> T:
    names = (name for name in given if name in known and given[name] is not None)
    return model(**{name: known[name](given[name]) for name in names})


def _decode_time(text: str) -> datetime:
    # Python 3.10 reads no `Z`, and only fractions of three or six digits.
    text = re.sub(r"\.\d+", lambda fraction: fraction[0].ljust(7, "0")[:7], text)
    return datetime.fromisoformat(text.replace("Z", "+00:00"))
