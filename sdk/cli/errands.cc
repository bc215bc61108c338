#include "sdk/cli/errands.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "libs/crypto/crypto.h"
#include "libs/tree/draft.h"
#include "sdk/cli/copier.h"

namespace cloche::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMaxSavedBytes = std::int64_t{4} << 30;

// The name is a sandbox's word, so it must lead through no link and stay inside.
Path make_place(Path folder, const Path& name) {
  const auto is_plain = [](const Path& part) {
    return !part.empty() && part != "." && part != ".." && part != "/" &&
           part.native().find('\0') == std::string::npos;
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain)) {
    throw Error(Code::kInvalidArgument, concat(quote(name.native()), " is not a plain path"));
  }

  fs::create_directories(folder);
  for (const Path& part : name.parent_path()) {
    folder = local_place(folder, part);
    fs::create_directory(folder);
  }
  return folder / name.filename();
}

bool has_same_content(const Path& one, const Path& other) {
  return fs::is_regular_file(fs::symlink_status(one)) &&
         fs::file_size(one) == fs::file_size(other) && sha256_of_file(one) == sha256_of_file(other);
}

// Nothing of the user's is replaced: plot.png becomes plot-2.png if another has that name.
Path keep_beside_others(const Path& draft, const Path& wanted) {
  for (int number = 1;; ++number) {
    Path place =
        number == 1 ? wanted
                    : wanted.parent_path() / concat(wanted.stem(), "-", number, wanted.extension());
    const int result =
        ::renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, place.c_str(), RENAME_NOREPLACE);
    if (result == 0 || errno != EEXIST) {
      check(result, "save ", quote(place.native()));
      return place;
    }
    if (has_same_content(place, draft)) {
      return place;
    }
  }
}

Path save(Client& client, const api::Errand& errand, const api::SavedFile& file,
          const Path& output_dir) {
  const Path wanted = make_place(output_dir, file.name);
  const tree::Draft draft(wanted.parent_path());
  const Fd sink = open_file(draft.path(), O_WRONLY | O_CREAT | O_EXCL, 0666);

  const api::FileRange range{.path = Path(errand.folder) / file.name, .length = file.size};
  client.download(errand.sandbox_id, api::routes::kReadFile, range, [&](const Source& source) {
    std::int64_t left = file.size;
    for (std::string_view piece; !(piece = source()).empty();) {
      left -= std::ssize(piece);
      if (left < 0) {
        throw Error(Code::kTooLarge, concat(quote(file.name), " is longer than it said"));
      }
      tree::write_to_file(sink.get(), piece, wanted.native());
    }
  });
  return keep_beside_others(draft.path(), wanted);
}

void note_failure(api::ErrandReport& report) {
  const Error error = Error::current();
  if (!report.error) {
    report.error = {.code = std::string(name_of(error.code())), .message = error.what()};
  }
}

}  // namespace

api::ErrandReport Errands::run(const api::Errand& errand) const {
  api::ErrandReport report{.id = errand.id};
  Client client(address);

  if (errand.files.empty()) {
    try {
      for (const CopyPair& pair : copies) {
        Copier(client, errand.sandbox_id, {.shows_progress = false}).push(pair.from, pair.to);
      }
    } catch (...) {
      note_failure(report);
    }
  }

  for (std::int64_t left = kMaxSavedBytes; const api::SavedFile& file : errand.files) {
    try {
      if (file.size > left) {
        throw Error(Code::kTooLarge,
                    concat("one call saves at most ", kMaxSavedBytes >> 30, " GiB"));
      }
      left -= file.size;
      report.saved[file.name] = save(client, errand, file, output_dir.value());
    } catch (...) {
      note_failure(report);
    }
  }
  return report;
}

}  // namespace cloche::cli
