// The `store-s3` plugin: each snapshot is the object PREFIX/v1/KEY of a bucket that nodes share.

#include "cloche/api/store.h"
#include "cloche/plugin.h"
#include "libs/http/target.h"
#include "plugins/stores/s3/bucket.h"
#include "plugins/stores/s3/cache.h"
#include "plugins/stores/s3/packing.h"

namespace cloche::s3 {
namespace {

bool has_only(const std::string& text, std::string_view more) {
  return !text.empty() && text.find_first_not_of(concat("abcdefghijklmnopqrstuvwxyz0123456789",
                                                        more)) == std::string::npos;
}

Config checked(Config config) {
  if (config == Config()) {
    throw Error(Code::kUnsupported, "plugins.store-s3.bucket is not set");
  }
  if (!has_only(config.bucket.value_or(""), ".-")) {
    throw Error(Code::kInvalidArgument,
                "\"bucket\" must be a name of lower-case letters, digits, dots and -");
  }
  const std::vector<std::string_view> parts = split(config.prefix, "/");
  config.prefix = join(std::vector<std::string>(parts.begin(), parts.end()), "/");
  if (!has_only(lower_case(config.prefix), "/_-")) {
    throw Error(Code::kInvalidArgument, "\"prefix\" must be of letters, digits, /, _ and -");
  }
  return config;
}

// False if it is not found.
Task<bool> is_found(Task<Response> request) {
  try {
    co_await request;
    co_return true;
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) {
      throw;
    }
  }
  co_return false;
}

class S3Store : public Plugin {
 public:
  using Config = s3::Config;
  static constexpr auto kProvides = interfaces(api::store::kInterface);

  S3Store(const api::Setup& setup, Config config)
      : config_(checked(std::move(config))),
        config_dir_(setup.config_dir),
        cache_(Path(setup.data_dir) / "v1", config_.cache_mb << 20) {
    // A private node stores nothing, and its user need not have the keys.
    if (!setup.private_node) {
      bucket();
    }
    serve(api::store::kDescribe, &S3Store::describe);
    serve(api::store::kPut, &S3Store::put);
    serve(api::store::kGet, &S3Store::get);
    serve(api::store::kFind, &S3Store::find);
    serve(api::store::kRemove, &S3Store::remove);
  }

 private:
  static Task<api::StoreInfo> describe(api::Empty /*nothing*/) {
    co_return api::StoreInfo{.shared = true};
  }

  Task<> put(api::StoreTransfer transfer) {
    const std::string object = object_for(transfer.key);
    if (const bool is_taken = co_await is_found(read(object, 0, 1)); is_taken) {
      co_return;
    }

    std::optional<Packing> packing;
    const auto measure = [&] { packing = Packing::of_folder(transfer.folder); };
    co_await blocking(measure);
    if (packing.value().size() <= packing.value().part_bytes(config_.part_mb << 20)) {
      co_await write(object, "", packing.value(), 0, packing.value().size());
    } else {
      co_await upload_in_parts(object, packing.value());
    }

    const auto remember = [&] { cache_.add(transfer.key, transfer.folder); };
    co_await blocking(remember);
  }

  Task<> upload_in_parts(std::string object, const Packing& packing) {
    const Request start{
        .verb = "POST", .object = object, .query = "uploads=", .make_body = [] { return ""; }};
    const Response started = co_await bucket().send(start);
    const std::string upload = join(texts_of(started.body, "UploadId"), "");
    co_await or_undo(upload_and_finish(object, upload, packing), quietly(abort(object, upload)));
  }

  Task<> upload_and_finish(std::string object, std::string upload, const Packing& packing) {
    const std::string of_upload = "uploadId=" + http::percent_encode(upload);
    const std::int64_t step = packing.part_bytes(config_.part_mb << 20);
    std::vector<Response> answers((packing.size() + step - 1) / step);
    Turnstile sending(kRequestsAtOnce);
    std::vector<Task<>> parts;
    for (std::int64_t start = 0; Response & answer : answers) {
      const std::string query = concat("partNumber=", parts.size() + 1, "&", of_upload);
      const std::int64_t end = std::min(start + step, packing.size());
      parts.push_back(
          keep(sending.run(write(object, query, packing, std::exchange(start, end), end)), answer));
    }
    co_await all_of(std::move(parts));

    std::string list;
    for (int number = 0; const Response& answer : answers) {
      list += concat("<Part><PartNumber>", ++number, "</PartNumber><ETag>", answer.etag,
                     "</ETag></Part>");
    }
    const Request finish{
        .verb = "POST", .object = object, .query = of_upload, .make_body = [&list] {
          return concat("<CompleteMultipartUpload>", list, "</CompleteMultipartUpload>");
        }};

    // If an earlier try has finished it, and its answer was lost, the upload is no longer known.
    if (const bool was_open = co_await is_found(bucket().send(finish)); !was_open) {
      if (const bool is_there = co_await is_found(read(object, 0, 1)); !is_there) {
        throw Error(Code::kNoCapacity, "S3 has forgotten the upload of " + object);
      }
    }
  }

  Task<> get(api::StoreTransfer transfer) {
    const std::string object = object_for(transfer.key);
    bool is_cached = false;
    const auto look = [&] { is_cached = cache_.fill(transfer.key, transfer.folder); };
    co_await blocking(look);
    if (is_cached) {
      co_return;
    }

    const Response preamble = co_await read(object, 0, kPreambleBytes);
    const Response index =
        co_await read(object, kPreambleBytes, kPreambleBytes + Packing::index_bytes(preamble.body));
    const Packing packing = Packing::into_folder(transfer.folder, index.body);

    const std::int64_t step = packing.part_bytes(config_.part_mb << 20);
    Turnstile receiving(kRequestsAtOnce);
    std::vector<Task<>> parts;
    for (std::int64_t start = packing.data_start(); start < packing.size(); start += step) {
      const Request part{.object = object,
                         .range = std::pair(start, std::min(start + step, packing.size())),
                         .take_body = std::bind_front(&Packing::write, &packing, start)};
      parts.push_back(discard(receiving.run(bucket().send(part))));
    }
    co_await all_of(std::move(parts));

    const auto finish = [&] {
      packing.verify();
      cache_.add(transfer.key, transfer.folder);
    };
    co_await blocking(finish);
  }

  Task<> find(api::StoreKey key) { return discard(read(object_for(key.key), 0, 1)); }

  Task<> remove(api::StoreKey key) {
    const std::string object = object_for(key.key);
    const auto forget = [&] { cache_.remove(key.key); };
    co_await blocking(forget);

    const Request erase{.verb = "DELETE", .object = object};
    co_await is_found(bucket().send(erase));

    const Request list{.query = concat("prefix=", http::percent_encode(object), "&uploads=")};
    const Response open = co_await bucket().send(list);
    const std::vector<std::string> objects = texts_of(open.body, "Key");
    const std::vector<std::string> uploads = texts_of(open.body, "UploadId");
    for (std::size_t next = 0; next < std::min(objects.size(), uploads.size()); ++next) {
      if (objects[next] == object) {
        co_await abort(object, uploads[next]);
      }
    }
  }

  Task<> abort(std::string object, std::string upload) {
    const Request request{.verb = "DELETE",
                          .object = std::move(object),
                          .query = "uploadId=" + http::percent_encode(upload)};
    co_await is_found(bucket().send(request));
  }

  Task<Response> read(std::string object, std::int64_t start, std::int64_t end) {
    return bucket().send({.object = std::move(object), .range = std::pair(start, end)});
  }

  Task<Response> write(std::string object, std::string query, const Packing& packing,
                       std::int64_t start, std::int64_t end) {
    return bucket().send({.verb = "PUT",
                          .object = std::move(object),
                          .query = std::move(query),
                          .make_body = std::bind_front(&Packing::read, &packing, start, end)});
  }

  [[nodiscard]] std::string object_for(const std::string& key) const {
    if (!has_only(key, "")) {
      throw Error(Code::kInvalidArgument, concat(quote(key), " is not a store's key"));
    }
    return concat(config_.prefix, "/v1/", key);
  }

  Bucket& bucket() { return bucket_ ? *bucket_ : bucket_.emplace(config_, config_dir_); }

  Config config_;
  Path config_dir_;
  Cache cache_;
  std::optional<Bucket> bucket_;
};

}  // namespace
}  // namespace cloche::s3

CLOCHE_PLUGIN(cloche::s3::S3Store);
