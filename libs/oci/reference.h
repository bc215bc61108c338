// The names of images: [REGISTRY/]PATH[:TAG][@sha256:HEX].
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cloche::oci {

inline constexpr std::string_view kDigestPrefix = "sha256:";

// It must fit a file's name.
inline constexpr std::size_t kMaxReferenceBytes = 240;

// The hex of "sha256:HEX", or nothing if the text is not that.
std::optional<std::string> hex_of(std::string_view digest);

struct Reference {
  static std::optional<Reference> parse(std::string_view text);

  // Whether it is a lone word, such as `base`.
  [[nodiscard]] bool is_plain() const;

  // With the tag `latest`, if it has neither a tag nor a digest.
  [[nodiscard]] std::string in_full() const;

  // Whether `scope`, a registry with or without the start of a path, holds it.
  [[nodiscard]] bool is_within(std::string_view scope) const;

  std::string registry;  // With any port. It and the last two may be empty.
  std::string path;
  std::string tag;
  std::string digest;
};

}  // namespace cloche::oci
