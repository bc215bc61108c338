#include "plugins/stores/s3/bucket.h"

#include <curl/curl.h>

#include "cloche/environment.h"
#include "cloche/host.h"
#include "libs/crypto/crypto.h"

namespace cloche::s3 {
namespace {

constexpr Duration kFirstDelay = std::chrono::milliseconds(200);
constexpr Duration kLongestDelay = std::chrono::seconds(20);
constexpr std::size_t kMaxDocumentBytes = std::size_t{8} << 20;

constexpr const char* kHostAuthorities = "/etc/ssl/certs";

struct Download {
  std::string bytes;
  std::size_t limit;
};

std::size_t collect(char* bytes, std::size_t /*one*/, std::size_t size, void* context) {
  auto& download = *static_cast<Download*>(context);
  return download.bytes.append(bytes, size).size() <= download.limit ? size : 0;
}

int ask_to_stop(void* context, curl_off_t /*total*/, curl_off_t /*down*/, curl_off_t /*of*/,
                curl_off_t /*up*/) {
  return static_cast<const std::stop_token*>(context)->stop_requested() ? 1 : 0;
}

class Headers {
 public:
  void add(const std::string& line) {
    list_.reset(::curl_slist_append(list_.release(), line.c_str()));
  }
  [[nodiscard]] curl_slist* get() const { return list_.get(); }

 private:
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> list_{nullptr, ::curl_slist_free_all};
};

std::string required_variable(const std::string& name) {
  const std::optional<std::string> value = variable(name.c_str());
  if (!value) {
    throw Error(Code::kInvalidArgument, concat("the variable ", quote(name), " is not set"));
  }
  return *value;
}

// The end of a multipart upload can fail after its status has said that all is well.
void judge(const Response& response, const Request& request) {
  const bool is_success = response.status / 100 == 2;
  const bool failed_late =
      is_success && !request.range && response.body.find("<Error>") != std::string::npos;
  if (is_success && !failed_late) {
    return;
  }

  const std::string name = join(texts_of(response.body, "Code"), " ");
  const std::string complaint = printable(concat("it answered ", response.status, " ", name, " ",
                                                 join(texts_of(response.body, "Message"), " ")));
  if (response.status == 404 && name != "NoSuchBucket") {
    throw Error(Code::kNotFound, complaint);
  }
  if (response.status == 416) {
    throw Error(Code::kConflict, "its object is damaged: it is shorter than its index says");
  }
  const bool may_pass = failed_late || response.status >= 500 || response.status == 408 ||
                        response.status == 429 || name == "RequestTimeout";
  throw Error(may_pass ? Code::kNoCapacity : Code::kInternal, complaint);
}

}  // namespace

Bucket::Bucket(const Config& config, const Path& config_dir)
    : config_(&config),
      url_(trim(config.endpoint.value_or(""))),
      ca_file_(config.ca_file ? (config_dir / *config.ca_file).string() : ""),
      access_key_(required_variable(config.access_key_env)),
      secret_key_(required_variable(config.secret_key_env)),
      session_token_(variable(config.session_token_env.c_str())) {
  if (!url_.starts_with("http://") && !url_.starts_with("https://")) {
    throw Error(Code::kInvalidArgument,
                "\"endpoint\" must be the server's http:// or https:// URL");
  }
  url_ = concat(url_, url_.ends_with('/') ? "" : "/", config.bucket.value());
  ::curl_global_init(CURL_GLOBAL_DEFAULT);
}

Task<Response> Bucket::send(Request request) {
  Duration delay = kFirstDelay;
  for (std::int64_t retries = config_->retries;; --retries) {
    try {
      co_return co_await requests_.run(send_once(request));
    } catch (const Error& error) {
      const std::string what =
          concat("S3 at ", url_, ", ", request.verb, " ", request.object, ": ", error.what());
      if (error.code() != Code::kNoCapacity || retries == 0) {
        throw Error(error.code(), what);
      }
      log(CLOCHE_LOG_INFO, "trying again: ", what);
    }
    co_await sleep_for(std::exchange(delay, std::min(2 * delay, kLongestDelay)));
  }
}

Task<Response> Bucket::send_once(const Request& request) {
  if (idle_.empty()) {
    idle_.emplace_back(::curl_easy_init(), ::curl_easy_cleanup);
  }
  Handle curl = std::move(idle_.back());
  idle_.pop_back();

  const std::stop_token stop = co_await ThisStopToken();
  Response response;
  const auto work = [&] { response = perform(curl.get(), request, stop); };
  co_await blocking(work);
  idle_.push_back(std::move(curl));
  co_return response;
}

Response Bucket::perform(void* curl, const Request& request, const std::stop_token& stop) const {
  const auto set = [curl](CURLoption option, auto value) {
    ::curl_easy_setopt(curl, option, value);
  };
  const std::string url = concat(url_, request.object.empty() ? "" : "/", request.object,
                                 request.query.empty() ? "" : "?", request.query);
  const std::string body = request.make_body ? request.make_body() : "";
  const std::int64_t wanted = request.range ? request.range->second - request.range->first : 0;
  Download download{.limit = kMaxDocumentBytes + wanted};

  Headers headers;
  headers.add("x-amz-content-sha256: " + sha256(body));
  if (session_token_) {
    headers.add("x-amz-security-token: " + *session_token_);
  }

  ::curl_easy_reset(curl);
  if (request.range) {
    set(CURLOPT_RANGE, concat(request.range->first, "-", request.range->second - 1).c_str());
  }
  if (request.make_body) {
    headers.add("Content-Type: application/octet-stream");
    set(CURLOPT_POSTFIELDS, body.data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  }
  if (!ca_file_.empty()) {
    set(CURLOPT_CAINFO, ca_file_.c_str());
    set(CURLOPT_CAPATH, kHostAuthorities);
  }
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_CUSTOMREQUEST, request.verb);
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_AWS_SIGV4, concat("aws:amz:", config_->region, ":s3").c_str());
  set(CURLOPT_USERNAME, access_key_.c_str());
  set(CURLOPT_PASSWORD, secret_key_.c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, long{config_->stall_seconds});
  set(CURLOPT_LOW_SPEED_TIME, long{config_->stall_seconds});
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_WRITEFUNCTION, collect);
  set(CURLOPT_WRITEDATA, &download);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, ask_to_stop);
  set(CURLOPT_XFERINFODATA, &stop);

  if (const CURLcode result =
          stop.stop_requested() ? CURLE_ABORTED_BY_CALLBACK : ::curl_easy_perform(curl);
      result != CURLE_OK) {
    throw Error(stop.stop_requested() ? Code::kCancelled : Code::kNoCapacity,
                ::curl_easy_strerror(result));
  }

  Response response{.body = std::move(download.bytes)};
  ::curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  if (curl_header* etag = nullptr;
      ::curl_easy_header(curl, "ETag", 0, CURLH_HEADER, -1, &etag) == CURLHE_OK) {
    response.etag = etag->value;
  }
  judge(response, request);
  if (request.range && std::ssize(response.body) != wanted) {
    throw Error(Code::kConflict, "its object is damaged: it is shorter than it should be");
  }
  if (request.take_body) {
    request.take_body(std::exchange(response.body, {}));
  }
  return response;
}

std::vector<std::string> texts_of(std::string_view xml, std::string_view element) {
  const std::string opening = concat("<", element, ">");
  std::vector<std::string> texts;
  for (std::size_t start = xml.find(opening); start != std::string_view::npos;
       start = xml.find(opening)) {
    xml.remove_prefix(start + opening.size());
    texts.emplace_back(xml.substr(0, xml.find('<')));
  }
  return texts;
}

}  // namespace cloche::s3
