#include "plugins/egress/proxy/tunnel.h"

#include <algorithm>

#include "cloche/concurrency.h"

namespace cloche::egress {
namespace {

// A client that has closed its half may still be listening.
constexpr auto kHalfClosedLimit = std::chrono::seconds(30);

Task<> pass_out(net::Stream& client, net::Stream& origin, std::int64_t& count) {
  StreamBuffer buffer;
  for (bool wanted = true; wanted;) {
    const std::string_view piece = co_await client.read(buffer);
    const bool taken = co_await origin.write(piece);
    count += std::ssize(piece);
    wanted = taken && !piece.empty();
  }
  co_await origin.end_writing();
}

Task<> pass_in(net::Stream& origin, net::Stream& client, std::int64_t& count,
               WebSocketRedactor* redactor) {
  StreamBuffer buffer;
  for (auto piece = co_await origin.read(buffer); !piece.empty();
       piece = co_await origin.read(buffer)) {
    count += std::ssize(piece);
    const std::string clean = redactor != nullptr ? redactor->pass(piece) : "";
    const std::string_view bytes = redactor != nullptr ? clean : piece;
    co_await send_to_client(client, bytes);
  }
  co_await client.end_writing();
}

}  // namespace

Task<> tunnel(net::Stream& client, net::Stream& origin, AuditLine& counts,
              WebSocketRedactor* redactor) {
  return all_of(pass_out(client, origin, counts.bytes_sent),
                pass_in(origin, client, counts.bytes_received, redactor));
}

Task<> watch_client(net::Stream& client) {
  if (!client.unread().empty()) {
    co_return;
  }
  const bool more = co_await client.look_ahead();
  if (!more) {
    co_await sleep_for(kHalfClosedLimit);
    throw Error(Code::kCancelled, "the client has gone");
  }
}

Task<> send_to_client(net::Stream& client, std::string_view bytes, std::string_view second,
                      std::string_view third) {
  const bool taken = co_await client.write(bytes, second, third);
  if (!taken) {
    throw Error(Code::kCancelled, "the client has gone");
  }
}

}  // namespace cloche::egress
