// Egress as the command line puts it.
#pragma once

#include "cloche/client.h"
#include "sdk/cli/syntax.h"

namespace cloche::cli {

struct EgressFlags {
  void declare(Syntax& syntax);

  // Nothing if neither flag was given.
  [[nodiscard]] std::optional<api::Egress> egress() const;

  bool operator==(const EgressFlags&) const = default;

  std::vector<std::string> hosts;
  std::vector<std::string> secrets;
};

// Says on stderr what the sandbox was denied, and which flags would allow it.
void report_denials(Client& client, const std::string& id);

}  // namespace cloche::cli
