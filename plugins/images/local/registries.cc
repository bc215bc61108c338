#include "plugins/images/local/registries.h"

#include <unistd.h>

#include <algorithm>

#include "cloche/concurrency.h"
#include "cloche/host.h"
#include "cloche/program.h"
#include "libs/http/tcp.h"
#include "libs/oci/image.h"

namespace cloche::images {
namespace {

void require_scope(const std::string& scope) {
  const auto example = oci::Reference::parse(scope + "/image");
  if (!example || !example->is_within(scope)) {
    throw Error(Code::kInvalidArgument,
                concat(quote(scope), " is not a registry; write HOST[:PORT][/PATH], in lower case ",
                       "and without a scheme"));
  }
}

bool is_within_any(const oci::Reference& reference, const std::vector<std::string>& scopes) {
  return std::ranges::any_of(scopes, [&](const auto& one) { return reference.is_within(one); });
}

bool is_on_loopback(const std::string& registry) {
  const bool has_port = registry.find(':') != std::string::npos && !registry.ends_with(']');
  return !registry.empty() &&
         http::is_loopback(parse_host_port(has_port ? registry : registry + ":443").host);
}

// Its last line is: time="..." level=fatal msg="..."
std::string complaint_in(std::string_view output) {
  constexpr std::string_view kMark = "level=fatal msg=";
  const std::size_t mark = output.rfind(kMark);
  try {
    return decode<std::string>(output.substr(mark == std::string::npos ? 0 : mark + kMark.size()));
  } catch (const Error&) {
    return std::string(output);
  }
}

// A registry can send more than its manifest says, and skopeo has no limit of its own.
Task<> fail_when_over(Path folder, std::int64_t max_bytes) {
  do {
    co_await sleep_for(std::chrono::milliseconds(200));
  } while (disk_usage(folder) <= max_bytes);
  throw Error(Code::kTooLarge, concat("the image's download is over ", max_bytes,
                                      " bytes; see plugins.images.max_image_mb"));
}

}  // namespace

Registries::Registries(const Config& config) : config_(&config) {
  std::ranges::for_each(config.registries, require_scope);
  std::ranges::for_each(config.insecure_registries, require_scope);
}

oci::Reference Registries::complete(const oci::Reference& reference) const {
  if (!reference.registry.empty() || config_->registries.empty()) {
    return reference;
  }
  const std::string text = concat(config_->registries[0], "/", reference.in_full());
  const std::optional<oci::Reference> whole = oci::Reference::parse(text);
  if (!whole) {
    throw Error(Code::kInvalidArgument, quote(text) + " is too long a name for an image");
  }
  return *whole;
}

// A lone word is far more likely a slip than a wish to download.
std::optional<oci::Reference> Registries::admit(const oci::Reference& reference) const {
  if (reference.is_plain()) {
    return std::nullopt;
  }
  const oci::Reference whole = complete(reference);
  return is_within_any(whole, config_->registries) ? std::optional(whole) : std::nullopt;
}

Task<std::string> Registries::identify(oci::Reference reference) const {
  const Fd output = make_memory_file("configuration", "");
  const std::vector<std::string> arguments{"inspect", "--config", "--raw",
                                           "--" + tls_option(reference),
                                           "docker://" + reference.in_full()};
  co_await skopeo(reference, arguments, output.get());

  ::lseek(output.get(), 0, SEEK_SET);
  co_return oci::read_configuration(read_to_end(output.get())).digest;
}

// Unlike oci:, the form dir: leaves a Docker image's configuration, and so its digest, as it is.
Task<> Registries::download(oci::Reference reference, Path folder, std::int64_t max_bytes) const {
  log(CLOCHE_LOG_NOTICE, "pulling ", reference.in_full());
  const std::vector<std::string> arguments{"copy", "--quiet", "--src-" + tls_option(reference),
                                           "docker://" + reference.in_full(),
                                           concat("dir:", folder)};
  co_await guarded(skopeo(reference, arguments, -1), fail_when_over(folder, max_bytes));
}

std::string Registries::tls_option(const oci::Reference& reference) const {
  const bool lax =
      is_on_loopback(reference.registry) || is_within_any(reference, config_->insecure_registries);
  return concat("tls-verify=", lax ? "false" : "true");
}

Task<> Registries::skopeo(oci::Reference reference, std::vector<std::string> arguments,
                          int output) const {
  if (!find_program("skopeo")) {
    throw Error(Code::kUnsupported, "pulling an image needs skopeo; install that package");
  }

  arguments.insert(arguments.begin(), "skopeo");
  const Program program{.argv = std::move(arguments), .fds = {-1, output}};
  try {
    co_await within(seconds(config_->pull_seconds),
                    "it took longer than plugins.images.pull_seconds", run_to_end(program));
  } catch (const Error& error) {
    throw Error(
        error.code() == Code::kCancelled ? error.code() : Code::kImageUnavailable,
        concat("cannot pull ", reference.in_full(), ": ", printable(complaint_in(error.what()))));
  }
}

}  // namespace cloche::images
