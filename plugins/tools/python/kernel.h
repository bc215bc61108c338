// The lasting interpreter of a sandbox. See guest/cloche_kernel.py, which is as hostile as any
// guest.
//
// It listens on a port of the sandbox's loopback, and each cell is one connection. So the node
// keeps nothing of it, and closing the connection is what interrupts a cell.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cloche/tools/output.h"
#include "plugins/tools/python/environments.h"

namespace cloche::python {

// All that a cell gave besides its output.
struct CellRecord {
  std::optional<std::string> restarted;
  std::vector<Forms> displays;
  std::int64_t displays_dropped = 0;
  CellEnd end;
  double duration_ms = 0;
};

// Nothing if no kernel listens.
Task<std::optional<CellRecord>> run_cell(const tools::Box& box, CellOrder order,
                                         tools::Output& output);

// Returns once one listens.
Task<> start_kernel(const tools::Box& box, std::string interpreter, std::string output_folder);

}  // namespace cloche::python
