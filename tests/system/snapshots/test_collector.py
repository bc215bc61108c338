"""The collector bounds the cache by age and by size. Each test has a cache of its own."""

import dataclasses

import pytest
from harness.waiting import eventually
from snapshots.caches import add_entry, backdate, with_filled_cache
from snapshots.support import own_node

OFTEN = {"interval_seconds": 1}


def key(number):
    return f"{number:064x}"


@pytest.fixture
def empty_site(site, home):
    return dataclasses.replace(site, cache=home / "cache")


def test_what_is_long_unused_goes_at_the_start_unless_a_name_leads_to_it(empty_site, home):
    cache = empty_site.cache
    places = ("goldens/v1", "images/v1", "initrds/v1", "disks/v1")
    old = [add_entry(cache, f"{place}/{key(1)}", days_unused=31) for place in places]
    old.append(add_entry(cache, f"goldens/v1/{key(2)}.draft", days_unused=0))
    old[-1].with_suffix(".lock").touch()

    kept = [add_entry(cache, f"{place}/{key(3)}", days_unused=29) for place in places]
    kept.append(add_entry(cache, f"images/v1/{key(4)}", days_unused=400))
    kept.append(add_entry(cache, f"unknown/v1/{key(5)}", days_unused=400))
    (cache / "images/v1/names").mkdir()
    (cache / "images/v1/names/app").symlink_to(f"../{key(4)}")

    with own_node(empty_site, home):
        eventually(lambda: not any(folder.exists() for folder in old))
    assert [folder for folder in kept if not (folder / "content").exists()] == []


def test_over_the_budget_the_least_recently_used_go_until_the_rest_fit(empty_site, home):
    def add(days):
        return add_entry(empty_site.cache, f"goldens/v1/{key(days)}", days, size_mb=4)

    entries = {days: add(days) for days in (3, 1, 4, 2)}
    with own_node(empty_site, home, collector={"cache_mb": 10, **OFTEN}):
        eventually(lambda: not entries[3].exists() and not entries[4].exists())
        assert entries[1].exists() and entries[2].exists()

        entries[0] = add(0)
        eventually(lambda: not entries[2].exists())
    assert entries[0].exists() and entries[1].exists()


def test_a_golden_stays_while_another_nodes_machine_runs_on_it(site, home, vm):
    vm.remove()  # It has filled the shared cache.
    site = with_filled_cache(site, home / "cache")

    with own_node(site, home / "user", pool={"keep_warm": False}) as user:
        box = user.api.create(backend="microvm")
        for golden in site.cache.glob("goldens/v1/*/"):
            backdate(golden, days=2)
        unused = add_entry(site.cache, f"goldens/v1/{key(1)}", days_unused=1)

        with own_node(site, home / "collector", collector={"cache_mb": 1, **OFTEN}):
            eventually(lambda: not unused.exists())
            (golden,) = site.cache.glob("goldens/v1/*/")
            assert box.fork()[0].output("git --version").startswith("git version")

            for record in user.api.all("sandboxes"):
                user.api.delete("sandboxes", record["id"]).ok(204)
            eventually(lambda: not golden.exists())
        assert user.api.create().output("echo here") == "here\n"
