// A flat folder of sparse files as one object, so that it is in the bucket whole or not at all:
//
//   cloche-s3 VERSION INDEX_BYTES, padded with spaces to kPreambleBytes
//   an Index, in JSON
//   the extents of its files, in the order of their names
//
// All of it blocks. Threads may read or write different parts at once.
#pragma once

#include <vector>

#include "cloche/files.h"
#include "plugins/stores/s3/index.schema.h"

namespace cloche::s3 {

inline constexpr std::int64_t kPreambleBytes = 40;

class Packing {
 public:
  static Packing of_folder(const Path& folder);

  // Makes the files, with nothing in them yet. It and the next throw kConflict for a damaged
  // object.
  static Packing into_folder(const Path& folder, std::string_view index);
  static std::int64_t index_bytes(std::string_view preamble);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t data_start() const { return std::ssize(head_); }

  // The size to send it in: the wanted one, unless that makes more parts than S3 takes.
  [[nodiscard]] std::int64_t part_bytes(std::int64_t wanted) const;

  // Both go by places in the object.
  [[nodiscard]] std::string read(std::int64_t start, std::int64_t end) const;
  void write(std::int64_t start, std::string_view bytes) const;

  // Once all has been written.
  void verify() const;

 private:
  struct Piece {
    std::int64_t start;  // In the object.
    std::int64_t end;
    std::size_t file;
    std::int64_t offset;
  };

  Packing(Path folder, Index index, std::string_view index_text);

  template <class Visit>
  void for_each_piece(std::int64_t start, std::int64_t end, Visit visit) const;

  Path folder_;
  Index index_;
  std::string head_;
  std::vector<Path> files_;
  std::vector<Piece> pieces_;
  std::int64_t size_;
};

}  // namespace cloche::s3
