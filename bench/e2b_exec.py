#!/usr/bin/env python3
"""Times `commands.run("true")` of E2B's Python SDK, against the same login shell with Cloche's.

It needs a running node with the plugin `e2b`, which CLOCHE_URL, CLOCHE_TOKEN and E2B_API_URL name,
and both SDKs on the path: PYTHONPATH=sdk/python/src bench/e2b_exec.py
"""

import argparse
import asyncio
import os
import sys

import e2b  # type: ignore[import-not-found, unused-ignore]
from cloche import AsyncClient, AsyncSandbox, Client, Sandbox
from sdk_exec import TARGET_RATIO, compare

# What E2B's SDK makes of the command.
ARGV = ["/bin/bash", "-l", "-c", "true"]
USER = "user"
HOME = "/home/user"


async def measure(url: str, token: str, options: dict[str, str], rounds: int) -> list[float]:
    with e2b.Sandbox.create(**options) as theirs, Client(url, token) as client:
        ours = Sandbox(theirs.sandbox_id, client=client)
        ours.refresh()
        print(f"medians of {rounds} in ms, on {ours.backend}; the target is {TARGET_RATIO} at most")
        print(f"{'':<6}{'E2B':>10}{'Cloche':>12}{'ratio':>8}")

        blocking = await compare(
            "sync",
            lambda: theirs.commands.run("true").exit_code,
            lambda: ours.exec(ARGV, user=USER, cwd=HOME).exit_code,
            rounds,
        )

        async with AsyncClient(url, token) as async_client:
            async_theirs = await e2b.AsyncSandbox.connect(theirs.sandbox_id, **options)
            async_ours = AsyncSandbox(theirs.sandbox_id, client=async_client)

            async def with_e2b() -> object:
                return (await async_theirs.commands.run("true")).exit_code

            async def with_cloche() -> object:
                return (await async_ours.exec(ARGV, user=USER, cwd=HOME)).exit_code

            return [blocking, await compare("async", with_e2b, with_cloche, rounds)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    rounds = parser.parse_args().rounds

    url, token, e2b_url = map(os.environ.get, ("CLOCHE_URL", "CLOCHE_TOKEN", "E2B_API_URL"))
    if not url or not token or not e2b_url:
        parser.error("set CLOCHE_URL, CLOCHE_TOKEN and E2B_API_URL")

    options = {"api_url": e2b_url, "sandbox_url": e2b_url, "api_key": token}
    ratios = asyncio.run(measure(url, token, options, rounds))
    return 0 if max(ratios) <= TARGET_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
