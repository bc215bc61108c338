#include "libs/oci/reference.h"

#include <algorithm>

#include "cloche/text.h"

namespace cloche::oci {
namespace {

constexpr std::size_t kHexSize = 64;
constexpr std::string_view kLowerWord = "abcdefghijklmnopqrstuvwxyz0123456789._-";

bool is_made_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

bool is_word(std::string_view text) {
  return is_made_of(text, kLowerWord) && text.find_first_of(".-") != 0;
}

bool is_path(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, "/");
  return std::ranges::all_of(parts, is_word) &&
         std::ranges::count(text, '/') + 1 == std::ssize(parts);
}

bool is_registry(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const bool has_port = colon != std::string_view::npos && !text.ends_with(']');
  const std::string_view host = has_port ? text.substr(0, colon) : text;
  const bool is_v6 = host.starts_with('[') && host.ends_with(']') &&
                     is_made_of(host.substr(1, host.size() - 2), "0123456789abcdef:");
  return (is_v6 || is_word(host)) &&
         (!has_port || is_made_of(text.substr(colon + 1), "0123456789"));
}

// Removes from `text` all from `start` on, and returns what followed that character.
std::optional<std::string> take_end(std::string_view& text, std::size_t start) {
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  std::string end(text.substr(start + 1));
  text = text.substr(0, start);
  return end;
}

}  // namespace

std::optional<std::string> hex_of(std::string_view digest) {
  if (!digest.starts_with(kDigestPrefix)) {
    return std::nullopt;
  }
  const std::string_view hex = digest.substr(kDigestPrefix.size());
  const bool valid = hex.size() == kHexSize && is_made_of(hex, "0123456789abcdef");
  return valid ? std::optional<std::string>(hex) : std::nullopt;
}

std::optional<Reference> Reference::parse(std::string_view text) {
  if (text.size() > kMaxReferenceBytes || text.starts_with(kDigestPrefix)) {
    return std::nullopt;
  }

  // The first part is a host if no path could be mistaken for it.
  Reference reference;
  const std::string_view first = text.substr(0, text.find('/'));
  if (first != text && (first == "localhost" || first.find_first_of(".:") != std::string::npos)) {
    reference.registry = lower_case(std::string(first));
    text.remove_prefix(first.size() + 1);
  }

  const std::optional<std::string> digest = take_end(text, text.find('@'));
  const std::optional<std::string> tag = take_end(text, text.find(':'));
  if ((digest && !hex_of(*digest)) || (tag && !is_word(lower_case(*tag))) || !is_path(text) ||
      (!reference.registry.empty() && !is_registry(reference.registry))) {
    return std::nullopt;
  }

  reference.path = text;
  reference.tag = tag.value_or("");
  reference.digest = digest.value_or("");
  return reference;
}

bool Reference::is_plain() const {
  return registry.empty() && tag.empty() && digest.empty() && path.find('/') == std::string::npos;
}

// Beside a digest a tag means nothing, and skopeo refuses the two together.
std::string Reference::in_full() const {
  const std::string name = registry.empty() ? path : concat(registry, "/", path);
  if (!digest.empty()) {
    return concat(name, "@", digest);
  }
  return concat(name, ":", tag.empty() ? "latest" : tag);
}

bool Reference::is_within(std::string_view scope) const {
  return !registry.empty() && concat(registry, "/", path, "/").starts_with(concat(scope, "/"));
}

}  // namespace cloche::oci
