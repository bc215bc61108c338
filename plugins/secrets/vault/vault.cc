// The `secrets-vault` provider. A key is PATH#FIELD in a KV engine of version 2. The field may be
// left out if the secret has only one.
#include <map>

#include "cloche/api/secrets.h"
#include "cloche/environment.h"
#include "cloche/plugin.h"
#include "libs/http/target.h"
#include "libs/http/tcp.h"
#include "libs/net/dial.h"
#include "libs/net/http_stream.h"
#include "libs/net/url.h"
#include "plugins/secrets/vault/config.schema.h"
#include "plugins/secrets/vault/reply.schema.h"

namespace cloche::vault {
namespace {

constexpr std::size_t kMaxReplyBytes = std::size_t{1} << 20;
constexpr auto kReadLimit = std::chrono::seconds(10);

net::Url server_of(const Config& config) {
  const std::optional<std::string> address =
      config.address ? config.address : variable("VAULT_ADDR");
  if (!address) {
    throw Error(Code::kUnsupported, "neither its address nor VAULT_ADDR is set");
  }

  // A variable that was meant for other programs must not keep the node from starting.
  try {
    net::Url url = net::Url::parse(*address);
    if (!url.secure && !http::is_loopback(url.endpoint.host) && !config.allow_plaintext) {
      throw Error(
          Code::kInvalidArgument,
          "secrets would come from Vault unencrypted; use https://, or set allow_plaintext");
    }
    return url;
  } catch (const Error& error) {
    throw Error(config.address ? error.code() : Code::kUnsupported, error.what());
  }
}

// No error quotes the reply, which holds secrets.
std::string field_of(const std::string& reply, const std::string& field) {
  try {
    const auto fields = decode<Reply>(reply).data.data;
    return decode<std::string>(
        (field.empty() && fields.size() == 1 ? fields.begin()->second : fields.at(field)).text);
  } catch (const std::exception&) {
    throw Error(Code::kNotFound, field.empty()
                                     ? "it has not just one field of text; end the key with #FIELD"
                                     : concat("it has no field of text named ", quote(field)));
  }
}

class VaultSecrets : public Plugin {
 public:
  using Config = vault::Config;
  static constexpr auto kProvides = interfaces(api::secrets::kInterface);

  VaultSecrets(const api::Setup& setup, Config config)
      : config_(std::move(config)), folder_(setup.config_dir), server_(server_of(config_)) {
    serve(api::secrets::kGet, &VaultSecrets::get);
  }

 private:
  struct Cached {
    std::string value;
    Clock::time_point until;
  };

  Task<api::SecretValue> get(api::SecretKey secret) {
    if (Clock::now() >= cache_[secret.key].until) {
      co_await reads_.join(secret.key,
                           within(kReadLimit, "Vault did not answer", refresh(secret.key)));
    }
    co_return api::SecretValue{.value = cache_[secret.key].value};
  }

  Task<> refresh(std::string key) {
    const std::size_t hash = std::min(key.find('#'), key.size());
    try {
      const std::string reply = co_await read(key.substr(0, hash));
      cache_[key] = {.value = field_of(reply, key.substr(std::min(hash + 1, key.size()))),
                     .until = Clock::now() + seconds(config_.cache_seconds)};
    } catch (const Error& error) {
      throw Error(error.code(), concat("cannot read ", quote(key), " from Vault: ", error.what()));
    }
  }

  Task<std::string> read(std::string path) {
    const std::string request = request_for(path);
    const std::vector<net::Address> addresses = co_await net::resolve(server_.endpoint.host);
    Fd socket = co_await net::dial(addresses, server_.endpoint.port);
    net::HttpStream stream(std::move(socket), http::Direction::kResponses, http::kMaxHeadBytes);
    if (server_.secure) {
      net::TlsSession session = co_await trust_.session_for(server_.endpoint.host);
      co_await stream.start_tls(std::move(session));
    }

    co_await stream.write(request);
    const http::Head* head = co_await stream.read_head();
    if (head == nullptr || head->status != 200) {
      throw Error(Code::kInternal, head == nullptr
                                       ? "it hung up"
                                       : concat("it answered ", http::status_line(head->status)));
    }
    co_return co_await stream.read_rest(kMaxReplyBytes);
  }

  [[nodiscard]] std::string request_for(const std::string& path) const {
    const std::optional<std::string> token = config_.token_file
                                                 ? read_file(folder_ / *config_.token_file)
                                                 : variable(config_.token_env.c_str());
    if (!token) {
      throw Error(Code::kUnauthenticated, concat("set ", config_.token_env, ", or token_file"));
    }

    http::Fields fields{{"Host", server_.endpoint.text()},
                        {"X-Vault-Token", std::string(trim(without_byte_order_mark(*token)))},
                        {"Connection", "close"}};
    if (config_.vault_namespace) {
      fields.emplace_back("X-Vault-Namespace", *config_.vault_namespace);
    }

    std::string target;
    const std::string whole = concat(server_.target, "/v1/", config_.mount, "/data/", path);
    for (const std::string_view segment : split(whole, "/")) {
      target += "/" + http::percent_encode(segment);
    }
    return http::format_head(concat("GET ", target, " HTTP/1.1"), fields);
  }

  [[nodiscard]] std::optional<Path> ca_file() const {
    return config_.ca_file ? folder_ / *config_.ca_file
                           : std::optional<Path>(variable("VAULT_CACERT"));
  }

  Config config_;
  Path folder_;
  net::Url server_;
  net::ClientTrust trust_{ca_file()};
  std::map<std::string, Cached> cache_;
  SharedWork reads_{tasks()};
};

}  // namespace
}  // namespace cloche::vault

CLOCHE_PLUGIN(cloche::vault::VaultSecrets);
