// A Docker or Podman engine on a Unix socket.
//
// Paths have no version, since Docker refuses both those that are too old and those too new.
#pragma once

#include <optional>
#include <string>

#include "cloche/files.h"
#include "libs/net/local_http.h"

namespace cloche::engine {

// Each throws kUnsupported if the engine is not there, and kNotFound for what it does not have.
class Engine {
 public:
  // Takes `socket`, or else DOCKER_HOST, CONTAINER_HOST or the first usual place. It does not dial.
  static Engine find(const std::optional<std::string>& socket);

  [[nodiscard]] const Path& socket() const { return socket_; }

  [[nodiscard]] Task<std::string> ask(std::string verb, std::string target) const;
  [[nodiscard]] Task<> upload(std::string target, int source) const;

  // Writes the answer to `sink`, which does not block.
  [[nodiscard]] Task<> download(std::string target, int sink) const;

 private:
  explicit Engine(Path socket) : socket_(std::move(socket)) {}

  [[nodiscard]] Fd dial() const;

  template <class T>
  Task<T> explained(Task<T> exchange) const;

  Path socket_;
};

}  // namespace cloche::engine
