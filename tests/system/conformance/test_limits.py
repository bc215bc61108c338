"""A workload that meets a limit is told so, and harms neither its sandbox nor a neighbour."""

import errno

import pytest
from harness.probes import MIB, count_processes, ending
from harness.targets import SMALL
from harness.waiting import IN_RIG, eventually

MEMORY_MB = SMALL["memory_mb"]
DISK_MB = SMALL["disk_mb"]
MAX_PROCESSES = 1024

# Its users are the host's, whose processes the kernel counts together, so only the cgroup holds it.
# That leaves the daemon no room of its own, as gaps.toml says.
MAX_PROCESSES_UNDER_RUNC = 1536

# Its argument is how many of its children it then ends.
FORK_UNTIL_REFUSED = """
while (defined(my $child = fork)) { $child or sleep, exit; push @children, $child }
syswrite STDOUT, join " ", $$, scalar @children, $! + 0;
kill(9, $_), waitpid $_, 0 for splice @children, 0, $ARGV[0];
"""

BACKGROUND_BOMB = """
print($$), exit if fork;
defined fork or open my $file, ">", "refused" while 1;
"""


def allocate(megabytes):
    return ["dd", "if=/dev/zero", "of=/dev/null", f"bs={megabytes}M", "count=1", "iflag=fullblock"]


@pytest.fixture
def enforced(abilities):
    if "memory_mb" in abilities["unenforced"]:
        pytest.skip("this target has no cgroups; test_abilities checks that it says so")


@pytest.fixture
def small(node, abilities):
    shape = {name: size for name, size in SMALL.items() if name not in abilities["unenforced"]}
    with node.api.create(**shape) as sandbox:
        yield sandbox


@pytest.fixture
def roomy(node, target):
    """Under gVisor or in the rig, as many processes as are allowed can take the default memory."""
    shape = {"memory_mb": 2048} if target.isolation == "gvisor" or IN_RIG else {}
    with node.api.create(**shape) as sandbox:
        yield sandbox


@pytest.fixture(autouse=True)
def unharmed_neighbour(node):
    with node.api.create() as neighbour:
        pid = int(neighbour.output("sleep 3000 & echo $!"))
        yield
        assert neighbour.output(f"kill -0 {pid} && echo fine >file && cat file") == "fine\n"


@pytest.mark.core
@pytest.mark.usefixtures("enforced")
def test_memory_can_be_used_up_to_the_limit_and_no_further(small):
    assert ending(small.exec(allocate(2 * MEMORY_MB))) == ("out_of_memory", 137)
    assert ending(small.exec(allocate(MEMORY_MB // 4))) == ("exited", 0)
    assert ending(small.exec("kill -9 $$")) == ("signaled", 137)


@pytest.mark.usefixtures("enforced")
def test_a_growing_hog_under_a_shell_is_reported_and_smaller_processes_live(small):
    small.output("sleep 3000 &")
    line = f"head -c {2 * MEMORY_MB}M /dev/zero | tail >/dev/null"
    assert ending(small.exec(line)) == ("out_of_memory", 137)
    assert count_processes(small, "sleep") == 1


@pytest.mark.usefixtures("enforced")
def test_forks_are_refused_at_the_limit_and_a_command_can_still_clear_up(roomy, target):
    most, spare = (MAX_PROCESSES_UNDER_RUNC, 8) if target.runtime == "runc" else (MAX_PROCESSES, 0)
    forks = ["perl", "-e", FORK_UNTIL_REFUSED, str(spare)]
    group, count, error = map(int, roomy.output(forks).split())
    assert error == errno.EAGAIN
    assert most - 16 < count < most

    roomy.output(f"kill -9 -{group}")
    eventually(lambda: count_processes(roomy, "perl") == 0)


@pytest.mark.usefixtures("enforced")
def test_a_fork_bomb_ends_at_its_timeout(box):
    result = box.exec(["perl", "-e", "fork while 1"], timeout_seconds=3)
    assert ending(result) == ("timed_out", 124)
    assert count_processes(box, "perl") == 0


@pytest.mark.usefixtures("enforced")
def test_a_fork_bomb_in_the_background_can_be_put_out(small):
    group = int(small.output(["perl", "-e", BACKGROUND_BOMB]))
    eventually(lambda: small.get("/work/refused").status == 200)

    small.output(f"kill -9 -{group}", timeout_seconds=30)
    eventually(lambda: count_processes(small, "perl") == 0)


def test_without_cgroups_each_process_is_still_held_to_the_memory(box, abilities):
    if "memory_mb" not in abilities["unenforced"]:
        pytest.skip("this target has cgroups")

    def reserve(megabytes):
        script = f"import mmap; mmap.mmap(-1, {megabytes * MIB}, mmap.MAP_PRIVATE)"
        return box.exec(["python3", "-c", script])["stderr"]

    assert reserve(box.record["memory_mb"] // 2) == ""
    assert "Cannot allocate memory" in reserve(box.record["memory_mb"] * 2)


@pytest.mark.usefixtures("bounded_disk")
def test_a_full_disk_is_reported_and_can_be_emptied(small):
    result = small.exec(f"head -c {2 * DISK_MB}M /dev/zero >filler")
    assert "No space left on device" in result["stderr"]
    assert DISK_MB * MIB / 2 < int(small.output("stat -c %s filler")) <= DISK_MB * MIB
    assert small.output("rm filler; echo room >file; cat file") == "room\n"


@pytest.mark.usefixtures("bounded_disk")
def test_an_upload_that_does_not_fit_is_refused_and_leaves_nothing(small):
    small.output(f"head -c {2 * DISK_MB}M /dev/zero >filler; truncate -s -64K filler")
    assert "No space left" in small.put("/work/more", bytes(MIB)).refused(413, "too_large")
    assert small.output("ls -A") == "filler\n"
