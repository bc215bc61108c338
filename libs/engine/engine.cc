#include "libs/engine/engine.h"

#include <unistd.h>

#include "cloche/environment.h"
#include "cloche/error.h"
#include "cloche/sockets.h"
#include "libs/engine/engine.schema.h"

namespace cloche::engine {
namespace {

constexpr int kNotFound = 404;
constexpr std::string_view kScheme = "unix://";
constexpr const char* kRemedy =
    "start Docker or `podman system service`, or set DOCKER_HOST to unix://SOCKET";

std::vector<Path> usual_places() {
  std::vector<Path> places;
  if (const auto own = variable("XDG_RUNTIME_DIR")) {
    places = {Path(*own) / "docker.sock", Path(*own) / "podman/podman.sock"};
  }
  places.insert(places.end(), {"/var/run/docker.sock", "/run/podman/podman.sock"});
  return places;
}

Path socket_in(std::string_view address) {
  if (address.starts_with(kScheme)) {
    address.remove_prefix(kScheme.size());
  }
  if (!address.starts_with('/')) {
    throw Error(Code::kUnsupported, concat("the container engine ", quote(address),
                                           " is not the absolute path of a Unix socket"));
  }
  return address;
}

Complaint complaint_in(std::string_view text) {
  try {
    return decode<Complaint>(text);
  } catch (const Error&) {
    return {};
  }
}

void require_success(const net::Answer& answer) {
  if (!answer.is_success()) {
    throw Error(answer.status == kNotFound ? Code::kNotFound : Code::kInternal,
                concat("the container engine says: ",
                       printable(complaint_in(answer.body).message.value_or(quote(answer.body)))));
  }
}

Task<> pour_answer(net::LocalHttp& http, std::string target, int sink) {
  net::Answer answer;
  answer.status = co_await http.begin("GET", std::move(target));
  if (!answer.is_success()) {
    answer.body = co_await http.read_rest();
    require_success(answer);
  }
  for (auto piece = co_await http.read_body(); !piece.empty(); piece = co_await http.read_body()) {
    co_await write_all(sink, piece);
  }
}

}  // namespace

Engine Engine::find(const std::optional<std::string>& socket) {
  std::vector<Path> places = usual_places();
  for (const auto& named : {variable("CONTAINER_HOST"), variable("DOCKER_HOST"), socket}) {
    if (named) {
      places = {*named};
    }
  }

  std::string trouble;
  for (const Path& place : places) {
    const Path path = socket_in(place.native());
    if (::access(path.c_str(), W_OK) == 0) {
      return Engine(path);
    }
    if (const int cause = errno; cause != ENOENT || places.size() == 1) {
      trouble = concat(" (", Error::os(cause, concat("use ", path)).what(), ")");
    }
  }
  throw Error(Code::kUnsupported, concat("there is no container engine", trouble, "; ", kRemedy));
}

Task<std::string> Engine::ask(std::string verb, std::string target) const {
  net::LocalHttp http(dial());
  net::Answer answer = co_await explained(http.ask(std::move(verb), std::move(target)));
  require_success(answer);
  co_return std::move(answer.body);
}

// The status comes before the work, so a failure shows only in the lines of progress.
Task<> Engine::upload(std::string target, int source) const {
  net::LocalHttp http(dial());
  const net::Answer answer = co_await explained(http.upload(std::move(target), source));
  require_success(answer);
  for (const std::string_view line : split(answer.body, "\r\n")) {
    if (const auto error = complaint_in(line).error) {
      throw Error(Code::kInternal, "the container engine says: " + printable(*error));
    }
  }
}

Task<> Engine::download(std::string target, int sink) const {
  net::LocalHttp http(dial());
  co_await explained(pour_answer(http, std::move(target), sink));
}

Fd Engine::dial() const {
  try {
    return connect_unix(socket_);
  } catch (const Error& error) {
    throw Error(Code::kUnsupported,
                concat("the container engine is not running (", error.what(), "); ", kRemedy));
  }
}

template <class T>
Task<T> Engine::explained(Task<T> exchange) const {
  try {
    co_return co_await exchange;
  } catch (const Error& error) {
    if (error.code() != Code::kUnreachable && error.code() != Code::kInvalidArgument) {
      throw;
    }
    throw Error(Code::kUnsupported,
                concat("the container engine at ", socket_, " has failed: ", error.what()));
  }
}

}  // namespace cloche::engine
