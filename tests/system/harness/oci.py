"""Container images made in memory, as OCI layouts and as what `docker save` writes.

A layer is a tar archive from harness.archives. A bundle is a dict of file names and contents, which
a test may damage before it gives it to `as_tar` or `as_folder`.
"""

import ctypes
import functools
import gzip
import hashlib
import json
import tarfile
from pathlib import Path
from urllib.parse import quote, urlencode

from harness.archives import file, folder, pack, symlink

MEDIA = "application/vnd.oci.image."
BUSYBOX = Path("/bin/busybox")
APPLETS = "sh cat chmod chown echo env find id ln ls mkdir readlink rm sleep stat touch true"


def zstd(data):
    """Python has no module for it, but the product's libarchive brings the library."""
    packed = ctypes.create_string_buffer(2 * len(data) + 1024)
    room, length = ctypes.c_size_t(len(packed)), ctypes.c_size_t(len(data))
    size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(packed, room, data, length, 1)
    assert size > 0
    return packed.raw[:size]


COMPRESSORS = {"gzip": lambda data: gzip.compress(data, 1, mtime=0), "zstd": zstd, "plain": bytes}


def digest_of(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def blob_name(data):
    return "blobs/" + digest_of(data).replace(":", "/")


def descriptor(kind, data, **more):
    return {"mediaType": MEDIA + kind, "digest": digest_of(data), "size": len(data), **more}


def encode(document):
    return json.dumps(document).encode()


def layer(*entries):
    return pack(*entries, dialect=tarfile.PAX_FORMAT)


def having(entry, xattrs=None, **fields):
    """An entry of harness.archives with other fields of its TarInfo, such as `uid`."""
    info, _ = entry
    for name, value in fields.items():
        setattr(info, name, value)
    for name, value in (xattrs or {}).items():
        info.pax_headers[f"SCHILY.xattr.{name}"] = value.decode(errors="surrogateescape")
    return entry


@functools.cache
def shell_layer():
    """The static busybox, with the commonest of its programs linked in /bin."""
    links = (symlink(f"bin/{name}", "busybox") for name in APPLETS.split())
    return layer(folder("bin"), file("bin/busybox", BUSYBOX.read_bytes(), 0o755), *links)


class Image:
    """`run` is the `config` of its configuration: Env, User, WorkingDir."""

    def __init__(self, *layers, compression="gzip", architecture="amd64", diff_ids=None, **run):
        self.layers = layers
        self.blobs = [COMPRESSORS[compression](one) for one in layers]
        self.platform = {"os": "linux", "architecture": architecture}
        rootfs = {"type": "layers", "diff_ids": diff_ids or [digest_of(one) for one in layers]}
        self.config = encode(self.platform | {"config": run, "rootfs": rootfs})
        self.digest = digest_of(self.config)  # By which a node knows it.

        kind = "layer.v1.tar" + ("" if compression == "plain" else f"+{compression}")
        self.manifest = encode(
            {
                "schemaVersion": 2,
                "mediaType": MEDIA + "manifest.v1+json",
                "config": descriptor("config.v1+json", self.config),
                "layers": [descriptor(kind, blob) for blob in self.blobs],
            }
        )
        self.descriptor = descriptor("manifest.v1+json", self.manifest, platform=self.platform)
        self.files = {blob_name(one): one for one in (self.config, self.manifest, *self.blobs)}


class Index:
    """One image for several platforms. It may hold another index."""

    def __init__(self, *members):
        self.manifest = index_of([one.descriptor for one in members])
        self.descriptor = descriptor("index.v1+json", self.manifest)
        self.files = {name: data for one in members for name, data in one.files.items()}
        self.files[blob_name(self.manifest)] = self.manifest


def index_of(manifests):
    return encode(
        {"schemaVersion": 2, "mediaType": MEDIA + "index.v1+json", "manifests": manifests}
    )


def marked(mark, *layers, **options):
    """An image with a shell, whose /mark holds this text."""
    return Image(shell_layer(), layer(file("mark", mark.encode())), *layers, **options)


def layout(images):
    """Takes an image or an index, or a dict of them by tag."""
    tagged = images if isinstance(images, dict) else {"latest": images}
    manifests = [
        one.descriptor | {"annotations": {"org.opencontainers.image.ref.name": tag}}
        for tag, one in tagged.items()
    ]
    blobs = {name: data for one in tagged.values() for name, data in one.files.items()}
    marker = encode({"imageLayoutVersion": "1.0.0"})
    return {"oci-layout": marker, "index.json": index_of(manifests), **blobs}


def saved(images):
    """Takes a dict of images by NAME:TAG."""
    bundle, entries = {}, []
    for name, image in images.items():
        config = Path(blob_name(image.config)).name + ".json"
        layers = [Path(blob_name(one)).name + "/layer.tar" for one in image.layers]
        bundle |= {config: image.config, **dict(zip(layers, image.layers, strict=True))}
        entries.append({"Config": config, "RepoTags": [name], "Layers": layers})
    return bundle | {"manifest.json": encode(entries)}


def as_tar(bundle):
    return pack(*(file(name, data) for name, data in bundle.items()))


def as_folder(bundle, place):
    for name, data in bundle.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_bytes(data)
    return place


def archive(images):
    return as_tar(layout(images))


def try_load(api, name, data, **query):
    route = f"/v1/images/{quote(name, safe='')}?{urlencode(query)}".removesuffix("?")
    return api.request("PUT", route, data)


def load(api, name, image):
    """Gives a node the image under this name, and returns its record."""
    return try_load(api, name, archive(image)).ok(201)
