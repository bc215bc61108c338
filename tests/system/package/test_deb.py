"""The .deb: what it depends on, and that it is all that an ordinary user needs."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from harness import users
from harness.projects import succeed
from harness.site import BUILD, REPO

# In a mount namespace of its own, so the host's /usr and its list of packages stay as they are.
INSTALL_AND_HIDE_THE_CHECKOUT = """
    layers=$0 deb=$1 repo=$2 build=$3
    shift 3
    mount -t tmpfs layers "$layers"
    for folder in /usr /var/lib/dpkg /var/cache; do
      layer=$layers$folder
      mkdir -p "$layer/upper" "$layer/work"
      mount -t overlay -o "lowerdir=$folder,upperdir=$layer/upper,workdir=$layer/work" own "$folder"
    done
    [ ! -d /run/systemd ] || mount -t tmpfs none /run/systemd
    dpkg --log=/dev/null --no-triggers --install "$deb" >&2
    mount -t tmpfs none "$build"
    mount -t tmpfs none "$repo"
    exec "$@"
"""


@pytest.fixture(scope="module")
def deb(scratch):
    folder = scratch / "deb"
    quick = ["-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd"]
    succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, *quick)
    (file,) = folder.glob("cloche_*_amd64.deb")
    return file


def test_it_depends_on_every_library_that_it_links_and_on_no_tool_of_the_build(deb, home):
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", succeed("dpkg-deb", "--field", deb, "Depends"))
    assert {"bubblewrap", "qemu-system-x86", "mmdebstrap"} <= set(depends)
    assert not [name for name in depends if name.endswith("-dev") or name in ("cmake", "g++")]

    succeed("dpkg-deb", "--extract", deb, home)
    files = [file for file in home.rglob("*") if file.is_file()]
    programs = [file for file in files if file.read_bytes().startswith(b"\x7fELF")]
    needed = set(re.findall(r"\(NEEDED\).*\[(.+)\]", succeed("readelf", "--dynamic", *programs)))
    needed |= set(re.findall(r"-l:([\w.]+)", next(home.rglob("ClocheConfig.cmake")).read_text()))

    assert len(needed) > 5

    for library in needed:
        owner = succeed("dpkg-query", "--search", f"*/x86_64-linux-gnu/{library}").split(": ")[0]
        names = succeed("dpkg-query", "--show", "--showformat=${Package} ${Provides}", owner)
        assert set(re.split("[ ,]+", names)) & set(depends), library


def test_its_files_are_roots_and_all_under_usr(deb):
    for line in succeed("dpkg-deb", "--contents", deb).splitlines():
        mode, owner, *_, name = line.split()
        assert mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--") and owner == "root/root", line
        assert name.startswith("./usr/")


@pytest.mark.skipif(not users.IS_ROOT, reason="only root can install a package")
@pytest.mark.parametrize("backend", ["namespace", "microvm"])
def test_an_ordinary_user_runs_the_main_job_with_the_checkout_gone(deb, site, home, backend):
    private = ["unshare", "--mount", "--propagation=private", "sh", "-ec"]
    launcher = [
        *private,
        INSTALL_AND_HIDE_THE_CHECKOUT,
        site.own(home / "layers"),
        deb,
        REPO,
        BUILD,
    ]
    user = replace(users.with_one_uid(site, home), prefix=Path("/usr"), launcher=launcher)

    job = ["run", "--backend", backend, "--", "python3", "-c", "print(6*7)"]
    result = user.run(job, home / "home")
    assert (result.returncode, result.stdout) == (0, b"42\n"), result.stderr
