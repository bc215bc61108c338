// Reads a stream that may be compressed with gzip. libarchive's own filter ignores the checksum,
// and so would unpack a damaged archive.
#pragma once

#include <optional>
#include <string>

#include "libs/inflate/inflater.h"
#include "libs/tree/tar.h"

namespace cloche::tree {

class Gunzip {
 public:
  explicit Gunzip(const Source& source);

  // As a Source. A stream that is not gzip passes through. Throws kInvalidArgument.
  std::string_view next();

 private:
  const Source* source_;
  std::optional<Inflater> inflater_;
  std::string start_;
  std::string_view input_;
  bool ended_ = false;
};

}  // namespace cloche::tree
