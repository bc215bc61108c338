#include "plugins/backends/microvm/qemu/qmp.h"

#include <sys/socket.h>

#include <array>
#include <cstring>

#include "cloche/error.h"
#include "cloche/random.h"
#include "cloche/sockets.h"
#include "cloche/stream.h"

namespace cloche::microvm {
namespace {

constexpr std::size_t kMaxLine = std::size_t{64} << 10;
constexpr std::size_t kMaxEvents = 64;

// Of the bytes that wait to be read. SO_PEERCRED would name the node, which made the listener.
pid_t sender_of_next(const Fd& socket) {
  char byte = 0;
  iovec part{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};

  ucred sender{};
  if (::recvmsg(socket.get(), &message, MSG_PEEK) == 1) {
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message);
        header != nullptr && header->cmsg_type == SCM_CREDENTIALS) {
      std::memcpy(&sender, CMSG_DATA(header), sizeof sender);
    }
  }
  return sender.pid;
}

}  // namespace

Task<> Qmp::connect() {
  try {
    socket_ = connect_unix(path_);
  } catch (const Error& error) {
    throw Error::os(error.os_error(), "reach QEMU", Code::kSandboxLost);
  }

  // The greeting may have been sent before this takes effect, so `peer` is read from later answers.
  const int on = 1;
  check(::setsockopt(socket_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on), "set up a socket");

  // An answer that was meant for an earlier connection can come first.
  QmpMessage message;
  while (!message.qmp) {
    message = co_await read_message();
  }
  version_ = message.qmp.value().version.qemu;
}

Task<> Qmp::execute(std::string command, int fd) {
  const bool accepted = co_await try_execute(std::move(command), fd);
  if (!accepted) {
    throw Error(Code::kInternal, concat("QEMU refused a command: ", printable(complaint_)));
  }
}

Task<bool> Qmp::try_execute(std::string command, int fd) {
  // That can also come later, and the id tells it from ours.
  const std::string id = random_name();
  command.insert(1, concat(R"("id":")", id, R"(",)"));
  if (fd < 0) {
    co_await write_all(socket_.get(), command);
  } else {
    send_with_fd(socket_.get(), command, fd);
  }

  if (peer_ == 0) {
    co_await readable(socket_.get());
    peer_ = sender_of_next(socket_);
  }

  while (true) {
    QmpMessage message = co_await read_message();
    if (message.id == id) {
      complaint_ = message.error ? message.error->desc : message.result.error_desc;
      co_return !message.error;
    }
    if (message.event && events_.size() < kMaxEvents) {
      events_.push_back(std::move(message));
    }
  }
}

Task<QmpEventData> Qmp::next_event(std::string name) {
  while (true) {
    if (events_.empty()) {
      events_.push_back(co_await read_message());
    }
    QmpMessage message = std::move(events_.front());
    events_.pop_front();
    if (message.event == name) {
      co_return std::move(message.data);
    }
  }
}

Task<QmpMessage> Qmp::read_message() {
  std::size_t end = 0;
  while ((end = unread_.find('\n')) > kMaxLine) {
    if (unread_.size() > kMaxLine) {
      throw Error(Code::kSandboxLost, concat("QEMU sent a line of over ", kMaxLine, " bytes"));
    }

    std::array<char, 1024> buffer{};
    const std::size_t size = co_await read_some(socket_.get(), buffer);
    if (size == 0) {
      throw Error(Code::kSandboxLost, "QEMU stopped answering");
    }
    unread_.append(buffer.data(), size);
  }

  auto message = decode<QmpMessage>(std::string_view(unread_).substr(0, end));
  unread_.erase(0, end + 1);
  co_return message;
}

}  // namespace cloche::microvm
