#include "libs/net/rules.h"

#include <algorithm>
#include <utility>

#include "cloche/error.h"
#include "libs/net/address.h"
#include "libs/net/host_name.h"

namespace cloche::net {
namespace {

constexpr std::size_t kMaxItems = 64;
constexpr std::size_t kMaxMethodBytes = 64;
constexpr std::size_t kMaxPattern = 1024;

[[noreturn]] void refuse(const api::EgressRule& rule, std::string_view why) {
  throw Error(Code::kInvalidArgument, concat("the egress rule for ", quote(rule.host), " ", why));
}

std::string normal_pattern(const api::EgressRule& rule) {
  const std::string_view host = rule.host;
  if (host == "*") {
    return "*";
  }
  const bool wild = host.starts_with("*.");
  if (host.find_first_of("*/", wild ? 1 : 0) != std::string_view::npos ||
      std::ranges::count(host, ':') == 1) {
    refuse(rule,
           "needs a host such as example.com, *.example.com or *, with no scheme, port or path");
  }

  const std::string name = normal_host(host.substr(wild ? 2 : 0));
  if (wild && Address::parse(name)) {
    refuse(rule, "has a wildcard before an address");
  }
  return wild ? "*." + name : name;
}

bool host_fits(std::string_view pattern, std::string_view host) {
  return pattern.starts_with('*') ? host.ends_with(pattern.substr(1)) : host == pattern;
}

bool path_fits(std::string_view pattern, std::string_view path) {
  const std::size_t first = pattern.find('*');
  if (first == std::string_view::npos) {
    return path == pattern;
  }

  const std::size_t last = pattern.rfind('*');
  const std::string_view tail = pattern.substr(last + 1);
  if (path.size() < first + tail.size() || !path.starts_with(pattern.substr(0, first)) ||
      !path.ends_with(tail)) {
    return false;
  }

  path = path.substr(first, path.size() - first - tail.size());
  return std::ranges::all_of(split(pattern.substr(first, last - first), "*"), [&path](auto part) {
    const std::size_t found = path.find(part);
    path.remove_prefix(found == std::string_view::npos ? 0 : found + part.size());
    return found != std::string_view::npos;
  });
}

template <class Item, class Fits = std::equal_to<>>
bool admits(const std::vector<Item>& listed, const Item& item, Fits fits = {}) {
  return listed.empty() ||
         std::ranges::any_of(listed, [&](const Item& one) { return fits(one, item); });
}

template <class Item, class Fits = std::equal_to<>>
bool admits_all(const std::vector<Item>& wide, const std::vector<Item>& narrow, Fits fits = {}) {
  const auto admitted = [&](const Item& item) { return admits(wide, item, fits); };
  return wide.empty() || (!narrow.empty() && std::ranges::all_of(narrow, admitted));
}

// Decodes each %XX that `wanted` takes, and gives the others capital digits.
std::string decode_where(std::string_view text, bool (*wanted)(unsigned char)) {
  std::string result;
  for (std::size_t index = 0; index < text.size(); ++index) {
    std::string digits(text.substr(index + 1, 2));
    if (text[index] != '%' || digits.size() < 2 ||
        !std::ranges::all_of(digits, [](unsigned char one) { return std::isxdigit(one) != 0; })) {
      result += text[index];
      continue;
    }

    const auto letter = static_cast<unsigned char>(std::stoul(digits, nullptr, 16));
    digits = upper_case(digits);
    result += wanted(letter) ? std::string(1, static_cast<char>(letter)) : "%" + digits;
    index += 2;
  }
  return result;
}

bool is_unreserved(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_' ||
         letter == '~';
}

}  // namespace

api::EgressRule normal_rule(api::EgressRule rule) {
  if (std::max({rule.ports.size(), rule.methods.size(), rule.paths.size()}) > kMaxItems) {
    refuse(rule, concat("has over ", kMaxItems, " ports, methods or paths"));
  }
  for (const std::int64_t port : rule.ports) {
    if (port < 1 || port > kLastPort) {
      refuse(rule, concat("has the port ", port, ", which is not from 1 to ", kLastPort));
    }
  }
  for (std::string& method : rule.methods) {
    method = upper_case(method);
    if (method.size() > kMaxMethodBytes) {
      refuse(rule, concat("has a method of over ", kMaxMethodBytes, " bytes"));
    }
    if (method.empty() ||
        method.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ-") != std::string::npos) {
      refuse(rule, concat("has ", quote(method), " for a method; leave the list out to allow any"));
    }
  }
  for (std::string& path : rule.paths) {
    if (path.size() > kMaxPattern) {
      refuse(rule, concat("has a path of over ", kMaxPattern, " bytes"));
    }
    if (!path.starts_with('/') || path.find_first_of("?#") != std::string::npos) {
      refuse(rule,
             concat("has the path ", quote(path), ", which must be like /v1/*, with no query"));
    }
    path = normal_path(path);
  }

  rule.host = normal_pattern(rule);
  return rule;
}

std::string normal_path(std::string_view target) {
  const std::string_view path = target.substr(0, target.find('?'));

  // Servers differ in what they take for a separator, and some decode twice.
  const auto any = [](unsigned char /*letter*/) { return true; };
  const std::string decoded = decode_where(decode_where(path, any), any);
  const std::vector<std::string_view> segments = split(decoded, "/\\;");
  if (std::ranges::count(segments, "..") > 0 || std::ranges::count(segments, ".") > 0 ||
      path.find('#') != std::string_view::npos) {
    throw Error(Code::kInvalidArgument,
                concat("the path ", quote(path), R"( holds ".", ".." or "#"; resolve it first)"));
  }
  return decode_where(path, is_unreserved);
}

bool matches(const api::EgressRule& rule, const api::Question& question) {
  return host_fits(rule.host, question.host) && admits(rule.ports, question.port) &&
         (!question.method || admits(rule.methods, *question.method)) &&
         (!question.path || admits(rule.paths, *question.path, path_fits));
}

api::Decision decide(std::span<const api::EgressRule> rules, const api::Question& question) {
  api::Decision decision{.verdict = api::Ruling::kAbstain};
  for (const api::EgressRule& rule : rules) {
    if (matches(rule, question)) {
      decision = {.verdict = api::Ruling::kAllow,
                  .reason = describe(rule),
                  .inspect = !question.method && (!rule.methods.empty() || !rule.paths.empty())};
      if (!decision.inspect) {
        break;
      }
    }
  }
  return decision;
}

// Only a wildcard fits a wildcard, so a pattern can be tried as if it were a name or a path.
bool covers(const api::EgressRule& wide, const api::EgressRule& narrow) {
  return host_fits(wide.host, narrow.host) && admits_all(wide.ports, narrow.ports) &&
         admits_all(wide.methods, narrow.methods) &&
         admits_all(wide.paths, narrow.paths, path_fits);
}

bool overlap(const api::EgressRule& one, const api::EgressRule& other) {
  const auto shared = [&other](std::int64_t port) { return admits(other.ports, port); };
  return (host_fits(one.host, other.host) || host_fits(other.host, one.host)) &&
         (one.ports.empty() || std::ranges::any_of(one.ports, shared));
}

std::string describe(const api::EgressRule& rule) {
  std::string text = concat(join(rule.methods, ","), " ", rule.host);
  for (const char* lead = ":"; const std::int64_t port : rule.ports) {
    text += concat(std::exchange(lead, ","), port);
  }
  return std::string(trim(concat(text, " ", join(rule.paths, ","))));
}

}  // namespace cloche::net
