// Requests to an S3 bucket. libcurl signs and sends each, on a worker thread.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cloche/concurrency.h"
#include "cloche/files.h"
#include "plugins/stores/s3/config.schema.h"

namespace cloche::s3 {

// Each holds a part in memory, and one of the node's eight worker threads.
inline constexpr std::int64_t kRequestsAtOnce = 3;

struct Request {
  const char* verb = "GET";
  std::string object;  // Empty for the bucket itself.

  // Encoded, in the order of its names, and with = after each: libcurl 7 signs it as it stands.
  std::string query;

  // Of a GET. The answer must have exactly these bytes.
  std::optional<std::pair<std::int64_t, std::int64_t>> range;

  // These run on the worker thread. With the second, the response has no body.
  std::function<std::string()> make_body;
  std::function<void(std::string_view)> take_body;
};

struct Response {
  long status = 0;
  std::string etag;
  std::string body;
};

class Bucket {
 public:
  // Throws kInvalidArgument.
  Bucket(const Config& config, const Path& config_dir);

  // Tries again after a broken connection or a fault of the server's, and in the end throws
  // kNoCapacity. Throws kNotFound for a missing object, and kInternal for any other refusal.
  Task<Response> send(Request request);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Task<Response> send_once(const Request& request);
  Response perform(void* curl, const Request& request, const std::stop_token& stop) const;

  const Config* config_;
  std::string url_;
  std::string ca_file_;
  std::string access_key_;
  std::string secret_key_;
  std::optional<std::string> session_token_;
  Turnstile requests_{kRequestsAtOnce};
  std::vector<Handle> idle_;  // Each keeps its connection.
};

// The text of each element of that name. S3's are plain, so this is all the XML that we need.
std::vector<std::string> texts_of(std::string_view xml, std::string_view element);

}  // namespace cloche::s3
