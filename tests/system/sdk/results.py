"""Results in a form that is the same whichever language wrote them."""

import re
from datetime import datetime

TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)")


def normal(value, ignoring=()):
    """Drops the fields that are null, empty, false or 0, and parses times."""
    match value:
        case dict():
            fields = {k: normal(v, ignoring) for k, v in value.items() if k not in ignoring}
            return {name: inner for name, inner in fields.items() if inner}
        case list():
            return [normal(item, ignoring) for item in value]
        case str() if TIME.fullmatch(value):
            return datetime.fromisoformat(value)
        case float():
            return round(value, 6)
    return value


def holds(result, **fields):
    """Whether a result has these values, among others."""
    return {name: result[name] for name in fields if name in result} == normal(fields)


def column(records, name):
    return [record.get(name) for record in records or []]
