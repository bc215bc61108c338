// Connecting a non-blocking socket from a task.
#pragma once

#include <sys/socket.h>

#include <cerrno>

#include "cloche/wait.h"

namespace cloche {

// Returns the errno, or 0 once it is connected.
template <class Address>
Task<int> connect_socket(int socket, Address address) {
  int error = ::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0
                  ? errno
                  : 0;
  if (error == EINPROGRESS) {
    co_await writable(socket);
    socklen_t size = sizeof error;
    ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
  }
  co_return error;
}

}  // namespace cloche
