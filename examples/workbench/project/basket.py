"""What a customer is about to buy. total_cents() has the bug that the example fixes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    name: str
    cents: int
    count: int = 1


def total_cents(items: list[Item]) -> int:
    return sum(item.cents for item in items)
