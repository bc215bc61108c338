// A client of QEMU's control protocol, for one command at a time. A guest may have taken over its
// QEMU, so what comes is bounded. Each wait throws kSandboxLost if QEMU has gone.
#pragma once

#include <deque>
#include <string>

#include "cloche/files.h"
#include "cloche/task.h"
#include "plugins/backends/microvm/qemu/qmp.schema.h"

namespace cloche::microvm {

class Qmp {
 public:
  explicit Qmp(Path path) : path_(std::move(path)) {}

  // Waits for the greeting.
  Task<> connect();

  // The kernel's word on who sent that.
  [[nodiscard]] pid_t peer() const { return peer_; }
  [[nodiscard]] const QemuVersion& version() const { return version_; }

  // Sends `fd` along, if there is one, and waits for the answer. If QEMU refuses, the first throws
  // and the second returns false.
  Task<> execute(std::string command, int fd = -1);
  Task<bool> try_execute(std::string command, int fd = -1);

  // Of the last answer: why it was a refusal, or why a migration has failed.
  [[nodiscard]] const std::string& last_complaint() const { return complaint_; }

  // It may have come during a command. Events of other names are passed over.
  Task<QmpEventData> next_event(std::string name);
  void forget_events() { events_.clear(); }

 private:
  Task<QmpMessage> read_message();

  Path path_;
  Fd socket_;
  pid_t peer_ = 0;
  QemuVersion version_;
  std::string unread_;
  std::string complaint_;
  std::deque<QmpMessage> events_;
};

}  // namespace cloche::microvm
