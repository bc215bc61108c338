// The rules of api/plugin.h, which hold for every interface.
#include "cloche/stream.h"
#include "contracts/suites.h"

namespace cloche::contracts {

Task<> refuses_unknown_method(Trial& trial, std::string interface) {
  Message request{.json = "{}"};
  Fd channel = open_channel(request.fds);
  Task<Message> asking = trial.ask_raw(interface, "from_a_later_revision", std::move(request));
  co_await expect_failure(Code::kUnsupported, "it", std::move(asking));

  std::string unread;
  const bool is_closed = co_await ends_within(seconds(1), collect(std::move(channel), unread));
  expect(is_closed, "it left a descriptor of the request open");
}

}  // namespace cloche::contracts
