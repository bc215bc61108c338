"""The default image is ready for work, with no flags and no network."""

import io
import zipfile

import pytest
from harness.probes import stat_line

BUILD_DEB = """
mkdir -p tree/DEBIAN tree/opt
cat >tree/DEBIAN/control <<END
Package: greeting
Version: 1
Architecture: all
Maintainer: none
Description: one file that root does not own
END
echo hello >tree/opt/greeting
fakeroot sh -ec 'chown daemon:mail tree/opt/greeting; dpkg-deb -Znone --build tree greeting.deb'
"""


def upload_wheel(box):
    files = {
        "greeting.py": "print('hello')",
        "greeting-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n",
        "greeting-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "greeting-1.dist-info/RECORD": "",
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)

    path = "/work/greeting-1-py3-none-any.whl"
    box.put(path, content.getvalue()).ok()
    return path


@pytest.mark.core
def test_python_runs(box):
    assert box.output(["python3", "-c", "print(6*7)"]) == "42\n"


def test_ls_and_stat_describe_a_path(box):
    assert box.output("ls -d /usr && stat -c %F /usr") == "/usr\ndirectory\n"


def test_python_trusts_the_public_certificate_authorities(box):
    script = "import ssl; print(len(ssl.create_default_context().get_ca_certs()))"
    assert int(box.output(["python", "-c", script])) > 100


def test_python_can_use_threads_and_processes(box):
    script = "import multiprocessing as m; print(m.Pool(2).map(abs, [-1, -2]))"
    assert box.output(["python3", "-c", script]) == "[1, 2]\n"


def test_a_program_can_open_a_terminal(box):
    script = "import os; _, terminal = os.openpty(); print(os.ttyname(terminal))"
    assert box.output(["python3", "-c", script]) == "/dev/pts/0\n"


def test_git_commits_and_clones(box):
    commit = "git -c user.name=test -c user.email=test@localhost commit -qm first"
    box.output(f"git init -q one && cd one && echo text >file && git add file && {commit}")
    assert box.output("git clone -q one two && cat two/file") == "text\n"


def test_curl_reaches_a_server_in_the_same_sandbox(box):
    box.output("echo served >page; python3 -m http.server --bind 127.0.0.1 8000 &")
    curl = "curl -sS --retry 60 --retry-delay 1 --retry-connrefused 127.0.0.1:8000/page"
    assert box.output(curl) == "served\n"


@pytest.mark.parametrize("tool", ["pip", "uv pip"])
def test_a_wheel_installs_with_no_flags(box, tool):
    box.output(f"{tool} install {upload_wheel(box)}")
    assert box.output(["python3", "-m", "greeting"]) == "hello\n"


def test_a_deb_with_a_file_of_another_owner_installs_with_no_flags(box, abilities):
    box.output(["sh", "-ec", BUILD_DEB], env={"FAKEROOTDONTTRYCHOWN": "1"})
    box.output("apt-get install ./greeting.deb")

    owner = "daemon:mail" if abilities["users"] else "root:root"
    assert box.output("cat /opt/greeting") == "hello\n"
    assert box.output(stat_line("%u:%g", "/opt/greeting")) == f"{owner}\n"


def test_folders_of_the_image_can_be_moved_and_removed(box):
    box.output("mv /usr/share/git-core /opt/ && rm -r /etc/apt && mkdir /etc/apt")
    assert box.output("find /etc/apt /opt -maxdepth 1") == "/etc/apt\n/opt\n/opt/git-core\n"
