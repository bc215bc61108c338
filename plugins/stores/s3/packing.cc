#include "plugins/stores/s3/packing.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "cloche/error.h"
#include "libs/snapshot/checksum.h"

namespace cloche::s3 {
namespace {

constexpr std::string_view kMagic = "cloche-s3";
constexpr std::int64_t kVersion = 1;
constexpr std::int64_t kMaxIndexBytes = std::int64_t{256} << 20;
constexpr std::int64_t kMaxParts = 10'000;
constexpr std::int64_t kMaxObjectBytes = std::int64_t{5} << 40;  // S3's own limit.

template <class... Words>
void require(bool holds, const Words&... complaint) {
  if (!holds) {
    throw Error(Code::kConflict, concat("its object is damaged or foreign: ", complaint...));
  }
}

std::string head_with(std::string_view index) {
  std::string preamble = concat(kMagic, " ", kVersion, " ", index.size());
  preamble.resize(kPreambleBytes, ' ');
  return concat(preamble, index);
}

}  // namespace

Packing::Packing(Path folder, Index index, std::string_view index_text)
    : folder_(std::move(folder)),
      index_(std::move(index)),
      head_(head_with(index_text)),
      size_(std::ssize(head_)) {
  for (const auto& [name, file] : index_.files) {
    require(!name.empty() && name != "." && name != ".." &&
                name.find_first_of(std::string_view("/\0", 2)) == std::string::npos,
            "it has a file named ", quote(name));
    const std::vector<std::int64_t>& extents = file.extents;
    require(file.size <= kMaxObjectBytes && extents.size() % 2 == 0 &&
                std::ranges::is_sorted(extents) &&
                (extents.empty() || (extents.front() >= 0 && extents.back() <= file.size)),
            "the extents of ", quote(name), " do not fit it");

    for (std::size_t next = 0; next < extents.size(); next += 2) {
      const std::int64_t end = size_ + extents[next + 1] - extents[next];
      require(end <= kMaxObjectBytes, "it is larger than an object can be");
      pieces_.push_back({std::exchange(size_, end), end, files_.size(), extents[next]});
    }
    files_.push_back(folder_ / name);
  }
}

Packing Packing::of_folder(const Path& folder) {
  Index index;
  for (const auto& found : std::filesystem::directory_iterator(folder)) {
    File& file = index.files[found.path().filename()];
    file.size = static_cast<std::int64_t>(found.file_size());
    file.checksum = snapshot::checksum_of(found);
    for_each_extent(open_file(found, O_RDONLY).get(), file.size, [&file](off_t start, off_t end) {
      file.extents.insert(file.extents.end(), {start, end});
    });
  }
  return {folder, index, encode(index)};
}

Packing Packing::into_folder(const Path& folder, std::string_view index) {
  Index parsed;
  try {
    parsed = decode<Index>(index);
  } catch (const Error& error) {
    require(false, error.what());
  }

  Packing packing(folder, std::move(parsed), index);
  for (const auto& [name, file] : packing.index_.files) {
    const Fd made = open_file(folder / name, O_WRONLY | O_CREAT | O_EXCL, 0644);
    check(::ftruncate(made.get(), file.size), "make ", folder / name);
  }
  return packing;
}

std::int64_t Packing::index_bytes(std::string_view preamble) {
  const std::vector<std::string_view> words = split(preamble, " ");
  require(words.size() == 3 && words[0] == kMagic, "it begins with ", quote(preamble));
  if (parse_integer(words[1]) != kVersion) {
    throw Error(Code::kConflict, concat("its object has format version ", quote(words[1]),
                                        ", and this Cloche knows only 1; upgrade Cloche"));
  }
  const std::int64_t size = parse_integer(words[2]).value_or(0);
  require(size > 0 && size <= kMaxIndexBytes, "its index has ", quote(words[2]), " bytes");
  return size;
}

// Gives a file, a place in it, and that part's place and length from `start`.
template <class Visit>
void Packing::for_each_piece(std::int64_t start, std::int64_t end, Visit visit) const {
  for (auto piece = std::ranges::upper_bound(pieces_, start, {}, &Piece::end);
       piece != pieces_.end() && piece->start < end; ++piece) {
    const std::int64_t first = std::max(start, piece->start);
    visit(files_[piece->file], piece->offset + first - piece->start, first - start,
          std::min(end, piece->end) - first);
  }
}

std::int64_t Packing::part_bytes(std::int64_t wanted) const {
  return std::max(wanted, (size_ + kMaxParts - 1) / kMaxParts);
}

std::string Packing::read(std::int64_t start, std::int64_t end) const {
  std::string bytes = start < data_start() ? head_.substr(start, end - start) : "";
  bytes.resize(end - start);
  for_each_piece(
      start, end, [&](const Path& file, off_t offset, std::size_t place, ssize_t length) {
        if (check(::pread(open_file(file, O_RDONLY).get(), &bytes[place], length, offset), "read ",
                  file) != length) {
          throw Error(Code::kInternal, concat(file, " has shrunk"));
        }
      });
  return bytes;
}

void Packing::write(std::int64_t start, std::string_view bytes) const {
  for_each_piece(start, start + std::ssize(bytes),
                 [bytes](const Path& file, off_t offset, std::size_t place, std::size_t length) {
                   const Fd sink = open_file(file, O_WRONLY);
                   ::lseek(sink.get(), offset, SEEK_SET);
                   write_blocking(sink.get(), bytes.substr(place, length));
                 });
}

void Packing::verify() const {
  for (const auto& [name, file] : index_.files) {
    require(snapshot::checksum_of(folder_ / name) == file.checksum, "its file ", quote(name),
            " has the wrong checksum");
  }
}

}  // namespace cloche::s3
