"""The forms in which an image's archive can be given. ../sdk has the calls themselves."""

import asyncio
import secrets
import tracemalloc

import pytest
from cloche import AsyncClient, Client
from harness import oci
from harness.archives import file

PADDING_BYTES = 16 << 20

pytestmark = pytest.mark.parametrize("kind", [Client, AsyncClient])


def load(kind, name, archive):
    async def run():
        async with AsyncClient() as client:
            return await client.images.load(name, archive)

    if kind is AsyncClient:
        return asyncio.run(run())
    with Client() as client:
        return client.images.load(name, archive)


@pytest.fixture(scope="module")
def image():
    return oci.Image(oci.layer(file("mark", secrets.token_bytes(16))))


@pytest.fixture(scope="module")
def path(image, tmp_path_factory):
    """The archive is large, though the image in it is not."""
    path = tmp_path_factory.mktemp("images") / "image.tar"
    path.write_bytes(oci.as_tar({"padding": bytes(PADDING_BYTES)} | oci.layout(image)))
    return path


@pytest.fixture(scope="module")
def name(node):
    """The cache is shared, so the name is a new one, and goes afterwards."""
    chosen = f"s{secrets.token_hex(6)}"
    yield chosen
    node.api.request("DELETE", f"/v1/images/{chosen}")


@pytest.mark.parametrize("form", ["str", "Path", "file"])
def test_an_archive_is_never_in_memory_whole(kind, image, path, name, form):
    with path.open("rb") as opened:
        archive = {"str": str(path), "Path": path, "file": opened}[form]
        tracemalloc.start()
        try:
            loaded = load(kind, name, archive)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert not opened.closed

    assert loaded.digest == image.digest
    assert peak < PADDING_BYTES / 2


def test_a_missing_path_raises_its_own_error(kind, name, tmp_path):
    with pytest.raises(FileNotFoundError):
        load(kind, name, tmp_path / "absent.tar")
