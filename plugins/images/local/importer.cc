#include "plugins/images/local/importer.h"

#include "cloche/concurrency.h"
#include "libs/engine/engine.schema.h"
#include "libs/jail/spool.h"
#include "plugins/images/local/layout.h"

namespace cloche::images {
namespace {

Task<> nothing_to_fetch() {
  co_return;
}

Task<> spool_archive(int source, Path file, std::int64_t max_bytes) {
  return jail::spool(source, std::move(file), max_bytes, "the image's archive");
}

Task<> download_and_close(const engine::Engine& engine, std::string target, Fd& sink) {
  co_await engine.download(std::move(target), sink.get());
  sink.close();
}

}  // namespace

Task<Held> Importer::from_registry(oci::Reference reference) {
  const std::string digest = co_await registries_->identify(reference);
  const auto fetch = [&](Path source) {
    return registries_->download(reference, std::move(source), store_->max_bytes());
  };
  co_return co_await unpack_known(digest, fetch);
}

Task<Held> Importer::from_engine(std::string name) {
  const auto engine = engine::Engine::find(config_->engine_socket);
  std::string id;
  try {
    const std::string answer = co_await engine.ask("GET", concat("/images/", name, "/json"));
    id = decode<engine::Identified>(answer).id;
  } catch (const Error& error) {
    throw Error(error.code() == Code::kNotFound ? Code::kImageUnavailable : error.code(),
                concat("cannot import ", quote(name), ": ", error.what()));
  }

  const std::optional<std::string> digest = oci::hex_of(id);
  if (!digest) {
    throw Error(Code::kImageUnavailable, "the container engine gave the image id " + quote(id));
  }
  const auto fetch = [&](Path source) { return save_from_engine(engine, name, std::move(source)); };
  co_return co_await unpack_known(*digest, fetch);
}

Task<Held> Importer::from_archive(int source, std::string tag) {
  return store_->in_scratch([this, source, tag = std::move(tag)](Path scratch) {
    return unpack_archive(std::move(scratch), source, tag);
  });
}

Task<Held> Importer::unpack_known(std::string digest, std::function<Task<>(Path)> fetch) {
  if (std::optional<Held> held = store_->hold(digest)) {
    co_return std::move(*held);
  }
  const auto unpack = [&](const Path& scratch) {
    return store_->unpack(scratch, digest, "", fetch(scratch / kSource));
  };
  co_return co_await store_->in_scratch(unpack);
}

Task<Held> Importer::unpack_archive(Path scratch, int source, std::string tag) {
  co_await spool_archive(source, scratch / kSource, store_->max_bytes());
  const std::string digest = co_await store_->identify(scratch, tag);
  co_return co_await store_->unpack(scratch, digest, tag, nothing_to_fetch());
}

Task<> Importer::save_from_engine(engine::Engine engine, std::string name, Path file) {
  auto [source, sink] = make_socket_pair();
  co_await within(seconds(config_->pull_seconds),
                  "the container engine took longer than plugins.images.pull_seconds",
                  all_of(download_and_close(engine, concat("/images/", name, "/get"), sink),
                         spool_archive(source.get(), file, store_->max_bytes())));
}

}  // namespace cloche::images
