#include "plugins/backends/microvm/qemu/qmp.h"

#include <array>

#include "cloche/error.h"
#include "cloche/sockets.h"
#include "cloche/stream.h"
#include "plugins/backends/microvm/qemu/qmp.schema.h"

namespace cloche::microvm {
namespace {

// A guest may have taken over its QEMU.
constexpr std::size_t kMaxLine = std::size_t{64} << 10;

}  // namespace

Task<> Qmp::execute(const char* command, int fd) {
  if (fd < 0) {
    co_await write_all(socket_.get(), command);
  } else {
    send_with_fd(socket_.get(), command, fd);
  }

  for (bool answered = false; !answered;) {
    answered = co_await read_message();
  }
}

Task<> Qmp::until_migrated() {
  while (!migrated_) {
    co_await read_message();
  }
}

Task<bool> Qmp::read_message() {
  std::size_t end = 0;
  while ((end = unread_.find('\n')) == std::string::npos) {
    std::array<char, 1024> buffer{};
    const std::size_t size = co_await read_some(socket_.get(), buffer);
    if (size == 0 || unread_.size() > kMaxLine) {
      throw Error(Code::kSandboxLost, "QEMU stopped answering");
    }
    unread_.append(buffer.data(), size);
  }

  const auto message = decode<QmpMessage>(std::string_view(unread_).substr(0, end));
  unread_.erase(0, end + 1);

  if (message.error) {
    throw Error(Code::kInternal, concat("QEMU refused a command: ", message.error->desc));
  }
  if (message.event == "MIGRATION") {
    if (message.data.status == "failed") {
      throw Error(Code::kInternal, "QEMU could not move the machine's state");
    }
    migrated_ = message.data.status == "completed";
  }
  co_return !message.event && !message.qmp;
}

}  // namespace cloche::microvm
