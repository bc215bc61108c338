// `cloche top`.
#pragma once

#include "sdk/cli/commands.h"

namespace cloche::cli {

struct Top {
  void declare(Syntax& syntax);
  [[nodiscard]] int run() const;

  std::string interval = "1";
  bool once = false;
  bool json = false;
};

std::vector<std::string> pool_heading();
std::vector<std::string> pool_row(const api::PoolStatus& pool);

}  // namespace cloche::cli
