// Starts a command's first process.
//
// Both functions throw for a bad user or folder. A program that cannot be run is the child's own
// failure: it says so on stderr and exits with 126 or 127, as a shell would.
#pragma once

#include "guest/daemon/child.h"

namespace cloche::guest {

// With `input_file`, that is its stdin.
Child launch(const wire::Exec& command, const Guest& guest, const Fd& input_file = Fd());

// The child's input and output are both the master side.
Child launch_in_terminal(const wire::Exec& command, const wire::WindowSize& size,
                         const Guest& guest);

void resize_terminal(const Fd& master, const wire::WindowSize& size);

// Bash, or sh if the image has none.
const char* shell_program();

}  // namespace cloche::guest
