// `cloche cp`, which places its copies as cp -r and scp -r do.
#include <algorithm>

#include "sdk/cli/commands.h"
#include "sdk/cli/copier.h"

namespace cloche::cli {
namespace {

struct Location {
  std::string id;  // Empty for this machine.
  Path path;
};

Location locate(const std::string& text) {
  if (text.empty() || text == "-") {
    throw Error(Code::kInvalidArgument,
                concat(quote(text), " is no path; for stdin and stdout, see `cloche file`"));
  }
  const std::size_t colon = text.find(':');
  if (colon == 0 || colon == std::string::npos || text.find('/') < colon) {
    return {.path = text};
  }

  const std::string path = text.substr(colon + 1);
  if (path == "~" || path.starts_with("~/")) {
    throw Error(Code::kInvalidArgument,
                concat("~ is not expanded in ", quote(text), "; give the full path"));
  }
  return {.id = text.substr(0, colon), .path = path.empty() ? "." : path};
}

struct Copy {
  void declare(Syntax& syntax) {
    syntax.argument("PATH", &paths, "The sources, and then the destination");
    syntax.user(user);
    syntax.flag("-r,-R,--recursive", recursive, "Changes nothing: folders are always copied");
    syntax.flag("--progress", progress, "Show progress even if stderr is no terminal");
    syntax.flag("-q,--quiet", quiet, "Show no progress");
    syntax.footer("A path in a sandbox is ID:PATH. FOLDER/. copies what the folder holds.");
  }

  [[nodiscard]] int run() const {
    std::vector<Location> sources;
    std::ranges::transform(paths, std::back_inserter(sources), locate);
    const Location target = sources.back();
    sources.pop_back();

    const auto crosses = [&target](const Location& one) {
      return one.id.empty() != target.id.empty();
    };
    if (sources.empty() || !std::ranges::all_of(sources, crosses)) {
      throw Error(Code::kInvalidArgument,
                  "copy between this machine and a sandbox, as in `cloche cp SRC ID:DST` or "
                  "`cloche cp ID:SRC DST`; write a local name that has a colon as ./NAME");
    }

    // A slash does not make a lone folder go into a new one.
    const Path probe = sources.size() == 1 && !target.path.has_filename()
                           ? target.path.parent_path()
                           : target.path;
    Client client = connect();
    const bool into =
        target.id.empty() ? is_local_folder(probe) : copier(client, target).is_remote_folder(probe);
    if (!into && sources.size() > 1) {
      throw Error(Code::kInvalidArgument, concat(quote(target.path.native()),
                                                 " is not a folder; end it with / to make one"));
    }

    return try_each(sources, [&](const Location& source) {
      const Path name = name_of_copy(source.path);
      if (source.id.empty()) {
        copier(client, target).push(source.path, into ? target.path / name : target.path);
      } else {
        copier(client, source)
            .pull(source.path, into ? local_place(target.path, name) : target.path);
      }
    });
  }

  Copier copier(Client& client, const Location& remote) const {
    CopyOptions options{.user = user};
    options.shows_progress = !quiet && (progress || options.shows_progress);
    return {client, remote.id, options};
  }

  std::vector<std::string> paths;
  std::optional<std::string> user;
  bool recursive = false;
  bool progress = false;
  bool quiet = false;
};

}  // namespace

void add_copy_command(Syntax& root) {
  root.add<Copy>("cp", "Copy files and folders into or out of a sandbox");
}

}  // namespace cloche::cli
