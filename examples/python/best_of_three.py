"""Prepares one sandbox, forks it, and tries something else in each child, all at once."""

import asyncio

from cloche import AsyncSandbox

COMPRESSORS = ["zlib", "bz2", "lzma"]


async def packed_size(box: AsyncSandbox, module: str) -> int:
    script = f"import {module}; print(len({module}.compress(open('numbers', 'rb').read())))"
    return int((await box.exec(["python3", "-c", script])).stdout)


async def main() -> None:
    async with AsyncSandbox.create() as parent:
        await parent.exec("seq 50000 > numbers")

        async with parent.fork(len(COMPRESSORS)) as children:
            sizes = await asyncio.gather(*map(packed_size, children, COMPRESSORS))

    print("best:", COMPRESSORS[sizes.index(min(sizes))])


asyncio.run(main())
