// The bodies that E2B's SDKs send: Connect's envelopes, and the forms that upload files.
#include "libs/connect/envelope.h"
#include "plugins/transports/e2b/multipart.h"
#include "tests/fuzz/support.h"

namespace cloche::fuzz {
namespace {

constexpr std::size_t kMessageLimit = 1000;

std::string enveloped_anew(const Pieces& pieces) {
  std::string bytes;
  connect_rpc::EnvelopeDecoder decoder(kMessageLimit);
  try {
    for (const std::string_view piece : pieces) {
      decoder.add(piece);
      while (const std::optional<std::string_view> message = decoder.next()) {
        insist(message->size() <= kMessageLimit, "a message is within its limit");
        bytes += connect_rpc::envelope(connect_rpc::Flags::kMessage, *message);
      }
    }
    decoder.end_of_stream();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what came before it still counts.
  }
  return bytes;
}

// Each part's name, file name and content. Nothing unless the form is whole.
std::optional<std::vector<std::string>> parts_in(const Pieces& pieces) {
  using Kind = e2b::FormPiece::Kind;
  std::vector<std::string> found{""};
  e2b::MultipartParser parser("multipart/form-data; boundary=edge");
  try {
    for (const std::string_view piece : pieces) {
      parser.add(piece);
      while (const std::optional<e2b::FormPiece> next = parser.next()) {
        if (next->kind == Kind::kEnd) {
          return found;
        }
        if (next->kind == Kind::kHead) {
          found.insert(found.end(), {next->name, next->filename, ""});
        }
        found.back() += next->content;
      }
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is not whole.
  }
  return std::nullopt;
}

}  // namespace

void try_input(std::string_view input) {
  insist(input.starts_with(enveloped_anew({input})), "envelopes hold the bytes that were sent");
  insist_that_cuts_change_nothing(input, enveloped_anew);
  insist_that_cuts_change_nothing(input, parts_in);
}

}  // namespace cloche::fuzz
