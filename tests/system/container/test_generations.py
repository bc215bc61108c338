"""An engine hides its layers, so the guest finds a fork's changes by comparing with the image."""

from container.support import on_each_runtime

PARENT = """
rm -r /etc/issue /etc/skel; mv /usr/share/git-core /opt/moved
mkdir tree; echo text >tree/file; chown -R 1000:1234 tree; ln tree/file /opt/link
ln /etc/debian_version version; chown 7:8 /etc/shells
"""

# The last keeps the size and the time of a file of the image.
CHILD = """
mv tree renamed; mv /opt/moved /usr/share/git-again; mkdir /etc/skel; rm /etc/motd
ln renamed/file third; chown 9:9 /etc/apt
touch -r /etc/host.conf stamp; printf X 1<>/etc/host.conf; touch -r stamp /etc/host.conf
"""

DESCRIBE = r"""
find /work /opt /etc/{skel,apt,shells,debian_version,issue,motd} /usr/share/git-{core,again} \
  -type d -printf '%p %M %U:%G\n' -o -printf '%p %M %U:%G %s\n' 2>&1 | LC_ALL=C sort
cat /etc/host.conf
"""


@on_each_runtime
def test_a_fork_of_a_fork_keeps_deletions_renames_owners_and_hard_links(engine, box):
    box.output(["bash", "-ec", PARENT])
    with box.fork()[0] as child:
        assert child.output(DESCRIBE) == box.output(DESCRIBE)
        child.output(["bash", "-ec", CHILD])

        with child.fork()[0] as grandchild:
            assert grandchild.output(DESCRIBE) == child.output(DESCRIBE) != box.output(DESCRIBE)
            same = "find /work /opt /etc -samefile third -o -samefile version | sort"
            assert grandchild.output(same).split() == [
                *("/etc/debian_version", "/opt/link"),
                *("/work/renamed/file", "/work/third", "/work/version"),
            ]
