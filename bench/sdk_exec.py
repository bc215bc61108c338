#!/usr/bin/env python3
"""Times an exec of `true` through the Python SDK, against the same request with bare httpx.

It needs a running node, which CLOCHE_URL (http://HOST:PORT) and CLOCHE_TOKEN name, and the SDK on
the path: PYTHONPATH=sdk/python/src bench/sdk_exec.py
"""

import argparse
import asyncio
import inspect
import os
import statistics
import sys
import time
from collections.abc import Callable

import httpx
from cloche import AsyncClient, AsyncSandbox, Client, Sandbox

TARGET_RATIO = 1.5
WARM_UP_ROUNDS = 20
ARGV = ["true"]

Exec = Callable[[], object]


async def milliseconds(run: Exec) -> float:
    started = time.perf_counter()
    result = run()
    exit_code = await result if inspect.isawaitable(result) else result
    elapsed = time.perf_counter() - started

    if exit_code != 0:
        sys.exit(f"`true` exited with {exit_code}")
    return 1000 * elapsed


async def compare(name: str, sdk: Exec, bare: Exec, rounds: int) -> float:
    """The two take turns, and take turns at going first, so that drift favours neither."""
    times: dict[Exec, list[float]] = {sdk: [], bare: []}
    for number in range(WARM_UP_ROUNDS + rounds):
        for run in (sdk, bare) if number % 2 else (bare, sdk):
            times[run].append(await milliseconds(run))

    ours, theirs = (statistics.median(times[run][WARM_UP_ROUNDS:]) for run in (sdk, bare))
    print(f"{name:<6}{ours:>10.3f}{theirs:>12.3f}{ours / theirs:>8.2f}")
    return ours / theirs


async def measure(url: str, token: str, box: Sandbox, rounds: int) -> list[float]:
    route = f"{url}/v1/sandboxes/{box.id}/exec"
    headers = {"Authorization": f"Bearer {token}"}
    print(f"medians of {rounds} in ms, on {box.backend}; the target is {TARGET_RATIO} at most")
    print(f"{'':<6}{'SDK':>10}{'bare httpx':>12}{'ratio':>8}")

    with httpx.Client(headers=headers, trust_env=False) as http:
        blocking = await compare(
            "sync",
            lambda: box.exec(ARGV).exit_code,
            lambda: http.post(route, json={"argv": ARGV}).json()["exit_code"],
            rounds,
        )

    async with (
        AsyncClient(url, token) as client,
        httpx.AsyncClient(headers=headers, trust_env=False) as async_http,
    ):
        async_box = AsyncSandbox(box.id, client=client)

        async def sdk() -> object:
            return (await async_box.exec(ARGV)).exit_code

        async def bare() -> object:
            return (await async_http.post(route, json={"argv": ARGV})).json()["exit_code"]

        return [blocking, await compare("async", sdk, bare, rounds)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="namespace", help="the fastest shows the SDK best")
    parser.add_argument("--rounds", type=int, default=1000)
    options = parser.parse_args()

    url, token = os.environ.get("CLOCHE_URL"), os.environ.get("CLOCHE_TOKEN")
    if not url or not token:
        parser.error("set CLOCHE_URL and CLOCHE_TOKEN")

    with (
        Client(url, token) as client,
        Sandbox.create(backend=options.backend, client=client) as box,
    ):
        ratios = asyncio.run(measure(url, token, box, options.rounds))
    return 0 if max(ratios) <= TARGET_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
