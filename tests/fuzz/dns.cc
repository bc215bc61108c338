// What a workload asks its guest's resolver.
#include <netinet/in.h>

#include <cstring>
#include <memory>

#include "guest/daemon/egress/names.h"
#include "tests/fuzz/support.h"

namespace cloche::fuzz {

void try_input(std::string_view input) {
  constexpr std::size_t kRecordBytes = 16;
  constexpr std::size_t kAnswerCountAt = 7;

  // It lasts, so that it fills up and begins again.
  static const auto kNames = std::make_unique<guest::Names>();

  const std::optional<std::string> reply = guest::answer_query(input, *kNames);
  if (!reply) {
    return;
  }
  insist(reply->starts_with(input.substr(0, 2)), "a reply has its query's id");
  insist(reply->size() <= input.size() + kRecordBytes, "a reply adds at most one record");
  insist(!guest::answer_query(*reply, *kNames), "a reply gets no reply");
  insist(guest::answer_query(input, *kNames) == reply, "a name keeps its address");

  if (reply->at(kAnswerCountAt) == 1) {
    std::uint32_t address = 0;
    std::memcpy(&address, &reply->at(reply->size() - sizeof address), sizeof address);
    address = ntohl(address);
    insist(address == INADDR_LOOPBACK || kNames->address_of(kNames->name_at(address)) == address,
           "an address leads back to its name");
  }
}

}  // namespace cloche::fuzz
