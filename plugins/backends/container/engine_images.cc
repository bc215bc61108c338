#include "plugins/backends/container/engine_images.h"

#include "cloche/cache.h"
#include "cloche/call.h"
#include "cloche/host.h"
#include "libs/crypto/crypto.h"
#include "libs/http/target.h"
#include "libs/jail/keeper/holds.h"
#include "libs/jail/syscall_filter.h"
#include "libs/layers/injection.h"

namespace cloche::container {
namespace {

constexpr std::size_t kKeySize = 24;
constexpr const char* kLabel = "cloche.image";

// The engine spares those that a container uses, and any other is imported again when it is needed.
constexpr const char* kStaleImages =
    R"({"dangling":["false"],"label":["cloche.image"],"until":["720h"]})";

}  // namespace

EngineImages::EngineImages(engine::Engine engine, const api::Setup& setup, TaskGroup& tasks)
    : engine_(std::move(engine)),
      daemon_(Path(setup.support_dir) / layers::kInjectedGuest),
      injections_(Path(setup.cache_dir) / "injections/v1"),
      chores_(setup.support_dir),
      work_(tasks) {}

// Podman drops the tag of an import, so the key is in the name.
Task<std::string> EngineImages::provide(api::Image image) {
  if (injection_.empty()) {
    co_await work_.join("", prepare_injection());
  }

  const std::string name =
      "localhost/cloche-" + sha256(image.digest + injection_).substr(0, kKeySize);
  const bool present = co_await engine_has(name);
  if (!present) {
    co_await work_.join(name, import_image(image, name));
  }
  co_return name;
}

Task<> EngineImages::prepare_injection() {
  std::string digest;
  const auto measure = [&] {
    digest = sha256(concat(sha256_of_file(daemon_), jail::seccomp_program(),
                           jail::seccomp_program_without_set_id()));
  };
  co_await blocking(measure);
  injection_ = digest;
}

Task<bool> EngineImages::engine_has(std::string name) const {
  try {
    co_await engine_.ask("GET", concat("/images/", name, "/json"));
    co_return true;
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) {
      throw;
    }
    co_return false;
  }
}

Task<> EngineImages::import_image(api::Image image, std::string name) {
  log(CLOCHE_LOG_NOTICE, "giving the image to the container engine; this happens once");
  co_await quietly(
      discard(engine_.ask("POST", "/images/prune?filters=" + http::percent_encode(kStaleImages))));

  const std::string target =
      concat("/images/create?fromSrc=-&repo=", name,
             "&changes=", http::percent_encode(concat("LABEL ", kLabel, "=", image.digest)));
  auto [source, sink] = make_socket_pair();
  co_await all_of(write_archive(image, sink), engine_.upload(target, source.get()));
}

// After a failure the stream must not end, or the engine would take half an image for a whole one.
Task<> EngineImages::write_archive(api::Image image, Fd& sink) {
  const Fds locks = jail::hold_cache_entries({Path(image.tree).parent_path()});
  if (!std::filesystem::exists(image.tree)) {
    throw Error(Code::kImageUnavailable, "the image has been removed");
  }

  const Path entry = injections_ / injection_;
  if (const auto draft = co_await CacheDraft::unless_present(entry)) {
    copy_sparse(daemon_, draft->folder() / layers::kInjectedGuest);
    write_new_file(draft->folder() / layers::kInjectedFilter, jail::seccomp_program());
    write_new_file(draft->folder() / layers::kInjectedFilterWithoutSetId,
                   jail::seccomp_program_without_set_id());
    co_await draft->publish(entry);
  }

  const jail::Chore chore{
      .argv = {"cloche-export"},
      .grants = {{.access = jail::Access::kRead, .source = image.tree, .target = "/image"},
                 {.access = jail::Access::kRead, .source = entry, .target = "/injected"}},
      .stream = sink.get()};
  co_await chores_.run(chore);
  sink.close();
}

}  // namespace cloche::container
