"""The plugin guide and the C++ client's page, as a reader would follow them."""

import os
import shutil

from harness.documents import code_blocks
from harness.projects import build_project, succeed
from harness.site import REPO
from kit.support import node_with

AROUND_THE_FRAGMENTS = """
#include <iostream>
#include <thread>

#include "cloche/sandbox.h"

namespace api = cloche::api;
using namespace std::chrono_literals;

int main() {
%s
}
"""


def test_the_guide_leads_from_an_empty_folder_to_a_loaded_plugin(installed, home):
    env = {name: value for name, value in os.environ.items() if not name.startswith("CLOCHE_")}
    env |= {
        "PATH": f"{installed.prefix / 'bin'}:{env['PATH']}",
        "CLOCHE_DATA_DIR": home / "data",
        "CLOCHE_CACHE_DIR": installed.cache,
    }
    script = "exec 2>&1 </dev/null\n" + "".join(code_blocks("docs/plugin-guide.md", "sh"))
    output = succeed("bash", "-ec", script, cwd=installed.own(home / "empty"), env=env)
    assert "100% tests passed" in output and " 0 failed" in output
    assert 'the policy "my-policy" denies it: the port is closed' in output


def test_the_fragments_of_the_cpp_page_compile_and_run(installed, home):
    shutil.copy(REPO / "examples/cpp/CMakeLists.txt", home)
    fragments = "".join(code_blocks("docs/sdk-cpp.md", "cpp"))
    (home / "tour.cc").write_text(AROUND_THE_FRAGMENTS % fragments)
    program = build_project(home, installed.prefix) / "tour"

    with node_with(installed, home, {}) as node:
        lines = succeed(program, env=node.client_env()).splitlines()
    assert {"42", "hello", "HELLO", "timeout", "cancelled"} <= set(lines)
