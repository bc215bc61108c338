"""What differs in a microVM: its builder, and packages that come as a drive."""

import errno

import pytest
from harness.mcp_client import McpServer, failure, success
from python_tools.support import cell, offline_config, printed, value


@pytest.fixture(scope="module")
def server(site, scratch, index):
    flags = ["--backend", "microvm", "--default-timeout", 300]
    config = offline_config(index, warm=0)
    with McpServer(site, scratch / "python-microvm", *flags, config=config) as running:
        yield running


def test_an_emulated_machine_is_not_passed_off_as_kvm(server):
    report = success(server.call("check_environment"))
    assert (report["backend"], report["isolation"]) == ("microvm", "emulated-vm")


def test_packages_are_installed_in_one_machine_and_read_only_in_another(server, package):
    script = f"""
import {package} as module
module.main()
try:
    open(module.__file__, "w")
except OSError as error:
    print(error.errno)
"""
    assert printed(server, script, dependencies=[package]).split() == ["1.0", str(errno.EROFS)]


def test_cells_get_packages_and_keep_their_variables_through_a_timeout(server):
    cell(server, "import other", dependencies=["other"])
    result = server.call("run_python_cell", code="while True: pass", timeout_seconds=0.5)
    assert "Variables are kept" in failure(result)
    assert value(server, "other.VERSION") == "'1.0'"
