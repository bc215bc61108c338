#include "libs/jail/keeper/lifeline.h"

#include <sys/socket.h>
#include <unistd.h>

#include "cloche/sockets.h"
#include "libs/jail/protocol.h"

namespace cloche::jail {

Lifeline::Lifeline(Fd listener)
    : listener_(std::move(listener)), node_(accept_connection(listener_.get())) {}

pollfd Lifeline::interest() const {
  if (node_) {
    return {.fd = node_.get(), .events = POLLRDHUP};
  }
  return {.fd = listener_.get(), .events = POLLIN};
}

bool Lifeline::holds() {
  if (!node_) {
    node_ = accept_connection(listener_.get());
    return true;
  }

  for (char order = 0; ::read(node_.get(), &order, 1) == 1;) {
    kept_ = order == kKeep;
  }
  if (kept_) {
    node_.close();
  }
  return kept_;
}

void Lifeline::report(std::string_view cause) const {
  ::send(node_.get(), cause.data(), cause.size(), MSG_NOSIGNAL);
}

}  // namespace cloche::jail
