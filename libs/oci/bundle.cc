#include "libs/oci/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>

namespace cloche::oci {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxMembers = 100'000;
constexpr std::size_t kBlockSize = 10240;

// Docker links a layer that an image has twice straight to the first.
constexpr int kMaxLinks = 4;

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

std::string normal(const Path& name) {
  return name.relative_path().lexically_normal();
}

}  // namespace

std::string_view Member::next() {
  buffer_.resize(std::min<off_t>(bytes_left(), kBulkChunkSize));
  const ssize_t size =
      check(::pread(file_.get(), buffer_.data(), buffer_.size(), offset_), "read the image");
  if (size == 0 && bytes_left() > 0) {
    refuse("the image's archive was cut short");
  }
  offset_ += size;
  return std::string_view(buffer_).substr(0, size);
}

Bundle::Bundle(Path path) : path_(std::move(path)), is_folder_(fs::is_directory(path_)) {
  if (!is_folder_) {
    survey_archive();
  }
}

void Bundle::survey_archive() {
  const Fd file = open_file(path_, O_RDONLY);
  const Archive reader(::archive_read_new(), ::archive_read_free);
  ::archive_read_support_format_tar(reader.get());

  int result = ::archive_read_open_fd(reader.get(), file.get(), kBlockSize);
  archive_entry* entry = nullptr;
  while (result >= ARCHIVE_WARN &&
         (result = ::archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF) {
    const char* name = result >= ARCHIVE_WARN ? ::archive_entry_pathname(entry) : nullptr;
    if (name == nullptr) {
      continue;
    }

    Place& place = places_[normal(name)];
    place = {.offset = ::archive_filter_bytes(reader.get(), 0),
             .size = ::archive_entry_size(entry)};
    if (const char* target = ::archive_entry_symlink(entry)) {
      place.link = normal(Path(name).parent_path() / target);
    } else if (const char* original = ::archive_entry_hardlink(entry)) {
      place.link = normal(original);
    }
    if (places_.size() > kMaxMembers) {
      refuse("the image's archive has more than ", kMaxMembers, " files");
    }
  }

  if (result != ARCHIVE_EOF) {
    const char* cause = ::archive_error_string(reader.get());
    refuse("the image is not a whole tar archive: ", printable(cause == nullptr ? "" : cause));
  }
}

bool Bundle::has(const std::string& name) const {
  const std::string inside = normal(name);
  return is_folder_ ? !inside.starts_with("..") && fs::is_regular_file(path_ / inside)
                    : places_.contains(inside);
}

Member Bundle::open(const std::string& name) const {
  std::string inside = normal(name);
  for (int links = 0; links <= kMaxLinks && has(inside); ++links) {
    if (is_folder_) {
      return {open_file(path_ / inside, O_RDONLY), 0,
              static_cast<off_t>(fs::file_size(path_ / inside))};
    }

    const Place& place = places_.at(inside);
    if (place.link.empty()) {
      return {open_file(path_, O_RDONLY), place.offset, place.size};
    }
    inside = place.link;
  }
  if (has(inside)) {
    refuse("the image's file ", quote(name), " is behind more than ", kMaxLinks, " links");
  }
  refuse("the image lacks its file ", printable(name));
}

std::string Bundle::read_document(const std::string& name) const {
  Member member = open(name);
  if (std::cmp_greater(member.bytes_left(), kMaxDocumentBytes)) {
    refuse("the image's ", quote(name), " is over the limit of ", kMaxDocumentBytes, " bytes");
  }

  std::string text;
  while (member.bytes_left() > 0) {
    text += member.next();
  }
  return text;
}

// libarchive makes only the headers, so that the content is not copied on its way.
void Bundle::pack(const std::set<std::string>& names,
                  const std::function<void(std::string_view)>& sink) const {
  constexpr std::size_t kRecord = 512;
  for (const std::string& name : names) {
    Member member = open(name);
    const off_t size = member.bytes_left();

    std::array<char, kBlockSize> header{};
    std::size_t used = 0;
    const Archive writer(::archive_write_new(), ::archive_write_free);
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(::archive_entry_new(),
                                                                         ::archive_entry_free);
    ::archive_entry_copy_pathname(entry.get(), normal(name).c_str());
    ::archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    ::archive_entry_set_size(entry.get(), size);
    ::archive_write_set_format_gnutar(writer.get());
    ::archive_write_set_bytes_per_block(writer.get(), 0);
    ::archive_write_open_memory(writer.get(), header.data(), header.size(), &used);
    if (::archive_write_header(writer.get(), entry.get()) < ARCHIVE_WARN) {
      refuse("the image's file ", quote(name), " has too long a name");
    }
    ::archive_write_fail(writer.get());

    sink({header.data(), used});
    while (member.bytes_left() > 0) {
      sink(member.next());
    }
    if (const std::size_t padding = -static_cast<std::size_t>(size) % kRecord; padding > 0) {
      sink(std::string(padding, '\0'));
    }
  }
  sink(std::string(2 * kRecord, '\0'));
}

bool is_compressed(const Path& file) {
  std::array<char, 4> start{};
  const std::string_view magic(start.data(), read_blocking(open_file(file, O_RDONLY).get(), start));
  return magic.starts_with("\x1f\x8b") || magic == "\x28\xb5\x2f\xfd" || magic == "\xfd\x37zX" ||
         magic.starts_with("BZh");
}

}  // namespace cloche::oci
