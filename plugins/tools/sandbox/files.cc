#include <algorithm>

#include "cloche/tools/content.h"
#include "libs/crypto/crypto.h"
#include "plugins/tools/sandbox/handlers.h"

namespace cloche::sandbox_tools {
namespace {

constexpr std::int64_t kEntriesPerPage = 500;

// A range of bytes may begin and end inside a character.
std::string_view whole_characters(std::string_view bytes) {
  bytes.remove_suffix(unfinished_utf8(bytes));
  for (int step = 0; step < 3 && !bytes.empty() && (bytes.front() & 0xC0) == 0x80; ++step) {
    bytes.remove_prefix(1);
  }
  return bytes;
}

class FileReader {
 public:
  FileReader(const Box& box, const api::FileInfo& file, const ReadArguments& asked,
             std::int64_t limit)
      : box_(&box),
        offset_(asked.offset),
        length_(asked.length),
        limit_(limit),
        file_{.path = file.path, .size = file.size} {}

  Task<Answer<FileContent>> read() {
    // One byte more tells whether that is all, which the size of a file in /proc would not.
    const std::int64_t wanted = std::min(length_.value_or(limit_ + 1), limit_ + 1);
    std::string bytes = co_await box_->read_file(file_.path, offset_, wanted);
    file_.truncated = std::cmp_greater(bytes.size(), limit_);

    if (offset_ == 0 && !length_ && tools::image_content(bytes) &&
        std::cmp_less_equal(file_.size, tools::kMaxImageBytes)) {
      co_return co_await as_image();
    }

    const bool is_part = offset_ > 0 || length_ || file_.truncated;
    if (!tools::is_text(is_part ? whole_characters(bytes) : bytes)) {
      co_return as_binary(bytes);
    }
    if (file_.truncated) {
      bytes = co_await head_and_tail(bytes);
    }
    file_.encoding = Encoding::kUtf8;
    file_.content = bytes;
    co_return Answer<FileContent>{.structured = file_, .content = {tools::text_content(bytes)}};
  }

 private:
  Task<Answer<FileContent>> as_image() {
    const std::string bytes = co_await box_->read_file(file_.path, 0, file_.size);
    file_.truncated = false;

    Answer<FileContent> answer{.structured = file_};
    answer.content.push_back(tools::text_content(concat(file_.path, ", ", file_.size, " bytes")));
    if (auto image = tools::image_content(bytes)) {
      answer.content.push_back(std::move(*image));
    }
    co_return answer;
  }

  Answer<FileContent> as_binary(std::string_view bytes) {
    bytes = bytes.substr(0, limit_);
    file_.encoding = Encoding::kBase64;
    file_.content = to_base64(bytes);

    const std::string rest =
        file_.truncated ? concat("; read on at offset ", offset_ + limit_) : "";
    const std::string text = concat("[not text: ", bytes.size(), " of its ", file_.size,
                                    " bytes follow in base64", rest, "]\n", *file_.content);
    return {.structured = file_, .content = {tools::text_content(text)}};
  }

  Task<std::string> head_and_tail(std::string head) {
    head.resize(limit_ / 2);
    head.resize(head.size() - unfinished_utf8(head));
    const std::int64_t head_end = offset_ + std::ssize(head);
    const std::int64_t end = std::min(file_.size, offset_ + length_.value_or(file_.size));
    if (end <= head_end) {
      co_return concat(head, "\n[... cut; read on at offset ", head_end, " ...]");
    }

    const std::int64_t tail_start = std::max(head_end, end - limit_ / 2);
    const std::string tail = co_await box_->read_file(file_.path, tail_start, end - tail_start);
    const std::string_view shown = whole_characters(tail);
    const std::int64_t cut = tail_start + (shown.data() - tail.data()) - head_end;
    co_return concat(head, "\n[... ", cut, " bytes cut; read them at offset ", head_end, " ...]\n",
                     shown);
  }

  const Box* box_;
  std::int64_t offset_;
  std::optional<std::int64_t> length_;
  std::int64_t limit_;
  FileContent file_;
};

std::string bytes_of(WriteArguments& arguments) {
  if (arguments.encoding != Encoding::kBase64) {
    return std::move(arguments.content);
  }
  std::erase_if(arguments.content, [](char one) { return one == '\n' || one == '\r'; });
  return from_base64(arguments.content);
}

}  // namespace

Task<Answer<FileContent>> read_file(Run& run, ReadArguments arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  const api::StatQuery query{.path = arguments.path, .follow = true};
  const api::FileInfo file = co_await box.operate(api::files::kStat, query);
  if (file.type == api::FileType::kDirectory) {
    throw Error(Code::kInvalidArgument, concat(quote(file.path), " is a folder; use list_dir"));
  }

  FileReader reader(box, file, arguments, run.context.limits.max_output_bytes);
  co_return co_await reader.read();
}

Task<Answer<WrittenFile>> write_file(Run& run, WriteArguments arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  std::string bytes = bytes_of(arguments);
  const WrittenFile written{.path = arguments.path, .size = std::ssize(bytes)};

  const api::NewFile file{.path = arguments.path, .mode = arguments.mode};
  co_await box.write_file(file, std::move(bytes));
  co_return Answer<WrittenFile>{.structured = written};
}

Task<Answer<FolderListing>> list_dir(Run& run, ListArguments arguments) {
  const Box box = co_await Box::named(run.context, arguments.sandbox_id);
  const api::ListQuery query{.path = arguments.path,
                             .depth = arguments.depth,
                             .limit = kEntriesPerPage,
                             .cursor = arguments.cursor};
  const api::Listing found = co_await box.operate(api::files::kList, query);

  FolderListing listing{.next_cursor = found.next_cursor};
  std::string text = found.entries.empty() ? "The folder is empty." : "";
  for (const api::FileInfo& entry : found.entries) {
    listing.entries.push_back(
        {.name = entry.name, .path = entry.path, .type = entry.type, .size = entry.size});
    text += concat(name_of(entry.type), "\t", entry.size, "\t", printable(entry.path), "\n");
  }
  if (found.next_cursor) {
    text += concat("There are more: pass the cursor ", encode(*found.next_cursor), ".");
  }
  co_return Answer<FolderListing>{.structured = listing, .content = {tools::text_content(text)}};
}

}  // namespace cloche::sandbox_tools
