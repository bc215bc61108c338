#include "plugins/images/local/chore/decompression.h"

#include <archive.h>

#include <memory>

#include "libs/crypto/crypto.h"

namespace cloche::images {
namespace {

class Input {
 public:
  explicit Input(oci::Member& member) : member_(&member) {}

  // A failure shows again when the rest is read.
  static la_ssize_t on_read(archive* /*reader*/, void* context, const void** data) noexcept {
    try {
      const std::string_view piece = static_cast<Input*>(context)->next();
      *data = piece.data();
      return std::ssize(piece);
    } catch (...) {
      return -1;
    }
  }

  std::string finish() {
    while (!next().empty()) {
    }
    return hash_.finish();
  }

 private:
  std::string_view next() {
    const std::string_view piece = member_->next();
    hash_.add(piece);
    return piece;
  }

  oci::Member* member_;
  Sha256 hash_;
};

}  // namespace

Decompressed decompress(oci::Member& member, int sink, Budget& bytes) {
  const std::unique_ptr<archive, int (*)(archive*)> reader(::archive_read_new(),
                                                           ::archive_read_free);
  for (const auto support :
       {::archive_read_support_filter_gzip, ::archive_read_support_filter_zstd,
        ::archive_read_support_filter_xz, ::archive_read_support_filter_bzip2,
        ::archive_read_support_format_raw, ::archive_read_support_format_empty}) {
    support(reader.get());
  }

  Input input(member);
  archive_entry* entry = nullptr;
  int result = ::archive_read_open(reader.get(), &input, nullptr, Input::on_read, nullptr);
  if (result == ARCHIVE_OK) {
    result = ::archive_read_next_header(reader.get(), &entry);
  }

  Sha256 hash;
  while (result == ARCHIVE_OK) {
    const void* data = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    result = ::archive_read_data_block(reader.get(), &data, &size, &offset);
    if (result == ARCHIVE_OK) {
      const std::string_view piece(static_cast<const char*>(data), size);
      bytes.spend(std::ssize(piece));
      hash.add(piece);
      write_blocking(sink, piece);
    }
  }

  Decompressed outcome{.digest_before = input.finish(), .digest_after = hash.finish()};
  if (result != ARCHIVE_EOF) {
    const char* cause = ::archive_error_string(reader.get());
    outcome.damage = printable(cause == nullptr ? "it cannot be decompressed" : cause);
  }
  return outcome;
}

}  // namespace cloche::images
