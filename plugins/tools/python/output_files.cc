#include "plugins/tools/python/output_files.h"

#include <map>

#include "cloche/files.h"
#include "cloche/tools/content.h"
#include "cloche/tools/output.h"
#include "libs/crypto/crypto.h"
#include "libs/validation/validation.h"

namespace cloche::python {
namespace {

constexpr std::int64_t kMaxOutputEntries = 4000;
constexpr std::size_t kMaxFiles = 1000;
constexpr std::size_t kMaxReturnedFiles = 32;
constexpr std::int64_t kMaxReturnedBytes = std::int64_t{6} << 20;

std::string type_of(const Path& name, bool is_text) {
  static const std::map<std::string, std::string> kTypes{
      {".csv", "text/csv"},       {".html", "text/html"},      {".json", "application/json"},
      {".md", "text/markdown"},   {".pdf", "application/pdf"}, {".svg", "image/svg+xml"},
      {".zip", "application/zip"}};
  const auto found = kTypes.find(lower_case(name.extension()));
  if (found != kTypes.end()) {
    return found->second;
  }
  return is_text ? "text/plain" : "application/octet-stream";
}

std::string uri_of(std::string_view path) {
  std::string uri = "file://";
  for (const char& letter : path) {
    const bool plain = std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
                       std::string_view("/-._~").find(letter) != std::string_view::npos;
    uri += plain ? std::string(1, letter) : "%" + upper_case(to_hex({&letter, 1}));
  }
  return uri;
}

class Collector {
 public:
  Collector(const tools::Box& box, const api::ToolContext& context, OutputFiles& result)
      : box_(&box),
        folder_(context.output_folder),
        result_(&result),
        text_left_(context.limits.max_output_bytes) {}

  Task<> add(OutputFile file) {
    try {
      if (file.size <= bytes_left_ && result_->content.size() < kMaxReturnedFiles) {
        const std::string bytes = co_await box_->read_file(folder_ / file.name, 0, file.size);
        bytes_left_ -= file.size;
        file.returned = take(file, bytes);
      } else if (!file.saved_to) {
        left_some_ = true;
      }
    } catch (const Error& error) {
      if (error.code() == Code::kCancelled) {
        throw;
      }
      result_->notes.emplace_back(error.what());
    }
    result_->files.push_back(std::move(file));
  }

  [[nodiscard]] bool left_some() const { return left_some_; }

 private:
  // A model reads pictures and some text. Other bytes are of use only to a user who lacks the file.
  bool take(const OutputFile& file, const std::string& bytes) {
    if (std::optional<api::Content> image = tools::image_content(bytes)) {
      result_->content.push_back(std::move(*image));
      return true;
    }

    const bool is_text = tools::is_text(bytes);
    api::Content content{.type = api::ContentType::kFile,
                         .mime_type = type_of(file.name, is_text),
                         .uri = uri_of((folder_ / file.name).native())};
    if (is_text && file.size <= text_left_) {
      text_left_ -= file.size;
      content.text = bytes;
    } else if (!file.saved_to) {
      content.data = to_base64(bytes);
    } else {
      return false;
    }
    result_->content.push_back(std::move(content));
    return true;
  }

  const tools::Box* box_;
  Path folder_;
  OutputFiles* result_;
  std::int64_t text_left_;
  std::int64_t bytes_left_ = kMaxReturnedBytes;
  bool left_some_ = false;
};

std::string describe(const std::vector<OutputFile>& files) {
  std::vector<std::string> lines;
  lines.reserve(files.size());
  for (const OutputFile& file : files) {
    lines.push_back(concat(printable(file.name), ": ", file.size, " bytes",
                           file.saved_to ? ", saved to " + printable(*file.saved_to) : "",
                           file.returned || file.saved_to ? "" : ", not returned"));
  }
  return std::string(trim(tools::section("files", join(lines, "\n"))));
}

}  // namespace

Task<api::Listing> OutputFiles::list(const tools::Box& box, const api::ToolContext& context) {
  const api::ListQuery query{.path = context.output_folder, .depth = 0, .limit = kMaxOutputEntries};
  try {
    co_return co_await box.operate(api::files::kList, query);
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) {
      throw;
    }
  }
  co_return api::Listing();
}

Task<OutputFiles> OutputFiles::since(const tools::Box& box, const api::ToolContext& context,
                                     const api::Listing& earlier) {
  api::Listing listing;
  try {
    listing = co_await list(box, context);
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    co_return OutputFiles{.notes = {concat("No files came back: ", error.what())}};
  }

  std::map<std::string_view, const api::FileInfo*> known;
  for (const api::FileInfo& entry : earlier.entries) {
    known[entry.path] = &entry;
  }

  std::vector<api::SavedFile> found;
  for (const api::FileInfo& entry : listing.entries) {
    const api::FileInfo* before = known[entry.path];
    if (entry.type == api::FileType::kFile && (before == nullptr || *before != entry)) {
      found.push_back(
          {.name = Path(entry.path).lexically_relative(context.output_folder), .size = entry.size});
    }
  }

  OutputFiles result = co_await collect(box, context, std::move(found));
  if (listing.next_cursor) {
    result.notes.push_back(concat("Only the first ", kMaxOutputEntries,
                                  " entries of the output folder were looked at."));
  }
  co_return result;
}

Task<OutputFiles> OutputFiles::collect(const tools::Box& box, const api::ToolContext& context,
                                       std::vector<api::SavedFile> found) {
  // A cell's list is the guest's own word.
  std::erase_if(found, [](const api::SavedFile& file) {
    return file.name.size() > kMaxPathBytes || file.name.find('\0') != std::string::npos;
  });

  OutputFiles result;
  if (found.empty()) {
    co_return result;
  }
  if (found.size() > kMaxFiles) {
    found.resize(kMaxFiles);
    result.notes.push_back(
        concat("Only the first ", kMaxFiles, " files came back. Put more in an archive."));
  }

  const api::ToolSandbox request{.context = context, .sandbox_id = box.id(), .files = found};
  const api::ErrandReport report = co_await call(api::toolbox::kSave, request);
  if (report.error) {
    result.notes.push_back("Not every file was saved: " + report.error->message);
  }

  Collector collector(box, context, result);
  for (const api::SavedFile& one : found) {
    OutputFile file{.name = one.name, .size = one.size};
    if (const auto saved = report.saved.find(one.name); saved != report.saved.end()) {
      file.saved_to = saved->second;
    }
    co_await collector.add(file);
  }

  if (collector.left_some()) {
    result.notes.push_back(concat("A result holds at most ", kMaxReturnedFiles, " files and ",
                                  kMaxReturnedBytes >> 20,
                                  " MiB. To keep more, the operator can set --output-dir."));
  }
  result.content.insert(result.content.begin(), tools::text_content(describe(result.files)));
  co_return result;
}

}  // namespace cloche::python
