// The certificates that guests are to trust.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "cloche/api/egress.h"
#include "cloche/task.h"

namespace cloche::guest_client {

class Trust {
 public:
  explicit Trust(const api::Trust& given);

  [[nodiscard]] const std::string& own() const { return own_; }
  [[nodiscard]] std::uint64_t roots_tag() const { return roots_tag_; }

  // In PEM, for a guest that has those with these tags. Never empty, so that it notes roots_tag().
  [[nodiscard]] std::string roots_besides(std::vector<std::uint64_t> known) const;

 private:
  std::string own_;
  std::uint64_t roots_tag_;
  std::vector<std::pair<std::uint64_t, std::string>> roots_;  // Each with its tag.
};

// Empty on a node without egress.
Task<const Trust*> trust_of_node();

}  // namespace cloche::guest_client
