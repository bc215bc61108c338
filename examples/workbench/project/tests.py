"""One of these fails on purpose. unittest finds a file of this name, and pytest does not."""

import unittest

from basket import Item, total_cents


class TotalTest(unittest.TestCase):
    def test_prices_add_up(self) -> None:
        self.assertEqual(total_cents([Item("tea", 750), Item("bun", 200)]), 950)

    def test_every_unit_is_charged(self) -> None:
        self.assertEqual(total_cents([Item("bun", 200, count=3)]), 600)
