// What comes first on a connection to Firecracker's vsock.
#pragma once

#include <string>

#include "cloche/error.h"
#include "cloche/stream.h"
#include "libs/frames/frames.h"

namespace cloche::vsock_unix {

inline constexpr std::size_t kMaxAnswerBytes = 32;

// False if the guest does not listen. The answer is a line, "OK PORT", and the guest's own bytes
// may follow it at once.
inline Task<bool> shake_hands(int socket) {
  const std::string request = concat("CONNECT ", kGuestVsockPort, "\n");
  co_await write_all(socket, request);

  std::string answer;
  for (char letter = 0; letter != '\n'; answer += letter) {
    if (answer.size() == kMaxAnswerBytes) {
      throw Error(Code::kInternal,
                  concat("Firecracker's vsock answers with over ", kMaxAnswerBytes, " bytes"));
    }
    const bool more = co_await read_exactly(socket, std::span(&letter, 1));
    if (!more) {
      co_return false;
    }
  }
  co_return answer.starts_with("OK ");
}

}  // namespace cloche::vsock_unix
