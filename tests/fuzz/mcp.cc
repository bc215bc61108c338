// What an MCP client sends: lines, each of which is a message of JSON-RPC.
#include "cloche/stream.h"
#include "core/host/host.h"
#include "plugins/transports/mcp/rpc.h"
#include "tests/fuzz/support.h"

namespace cloche::fuzz {
namespace {

std::vector<std::string> lines_in(const Pieces& pieces) {
  static core::Host host;
  const Connection connection(pieces);
  LineReader reader(connection.server.get());

  std::vector<std::string> lines;
  while (std::optional<std::string> line = host.run(reader.next())) {
    lines.push_back(std::move(*line));
  }
  return lines;
}

// Unlike the other parsers, this one may throw no Error, since a client would get no answer.
void try_message(std::string text) {
  const std::size_t size = text.size();
  mcp::replace_lone_surrogates(text);
  insist(text.size() == size, "mending a surrogate moves nothing");

  mcp::Request request;
  try {
    request.parse(text);
  } catch (const mcp::RpcError& error) {
    const std::string response = error.response(request.id);
    insist(response.find('\n') == std::string::npos, "an answer is one line");
    insist(unless_refused([&] { return decode<RawJson>(response); }).has_value(),
           "an answer is JSON");
  }
}

}  // namespace

void try_input(std::string_view input) {
  const std::vector<std::string> lines = lines_in(pieces_of(input));
  insist(join(lines, "\n") == input.substr(0, input.size() - (input.ends_with('\n') ? 1 : 0)),
         "lines hold the bytes that were sent");
  for (const std::string& line : lines) {
    try_message(line);
  }
}

}  // namespace cloche::fuzz
