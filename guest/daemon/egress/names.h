// The guest's own DNS. It gives every name a made-up address, by which the name is known again when
// a client connects. No query ever leaves the guest, so DNS is no way out.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cloche::guest {

// It lives on the Board. PID 1 writes it, and workers read it.
class Names {  // NOLINT(cppcoreguidelines-pro-type-member-init)
 public:
  // When it is full, the oldest name makes room.
  std::uint32_t address_of(std::string_view name);

  // Empty for an address that was never given out.
  [[nodiscard]] std::string name_at(std::uint32_t address) const;

 private:
  static constexpr std::size_t kCapacity = 4096;

  // Not initialised, so that a guest holds only the pages that it uses.
  std::array<std::array<char, 256>, kCapacity> slots_;
  std::size_t count_ = 0;
};

// Nothing for a packet that deserves no answer.
std::optional<std::string> answer_query(std::string_view query, Names& names);

// Answers one packet, if one waits.
void serve_query(int socket, Names& names);

}  // namespace cloche::guest
