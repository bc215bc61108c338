// What a guest sends for an operation.
#include "libs/frames/frames.h"

#include "tests/fuzz/support.h"

namespace cloche::fuzz {
namespace {

std::string framed_anew(const Pieces& pieces) {
  std::string bytes;
  FrameDecoder decoder;
  try {
    feed(decoder, pieces, [&] {
      while (const std::optional<Frame> frame = decoder.next()) {
        insist(frame->payload.size() <= kMaxFramePayload, "a frame is within its limit");
        append_frame(bytes, frame->kind, frame->payload);
      }
    });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what came before it still counts.
  }
  return bytes;
}

}  // namespace

void try_input(std::string_view input) {
  insist(input.starts_with(framed_anew({input})), "frames hold the bytes that were sent");
  insist_that_cuts_change_nothing(input, framed_anew);
}

}  // namespace cloche::fuzz
