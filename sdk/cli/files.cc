// `cloche file` and `cloche watch`.
#include <unistd.h>

#include <algorithm>

#include "sdk/cli/commands.h"
#include "sdk/cli/streams.h"

namespace cloche::cli {
namespace {

void show_nothing(const api::FileInfo& /*file*/) {}

std::vector<std::string> row_for(const api::FileInfo& file, const std::string& name) {
  return {concat(name_of(file.type)),
          file.mode,
          concat(file.uid, ":", file.gid),
          concat(file.size),
          file.modified_at,
          file.link_target ? concat(name, " -> ", *file.link_target) : name};
}

Table file_table() {
  return {{"TYPE", "MODE", "OWNER", "SIZE", "MODIFIED", "PATH"}};
}

struct Read {
  void declare(Syntax& syntax) {
    syntax.sandbox(id);
    syntax.argument("PATH", &file.path, "The file");
    syntax.user(file.user);
    syntax.option("--offset", &file.offset, "BYTES", "Where to start");
    syntax.option("--length", &file.length, "BYTES", "How much at most");
  }

  [[nodiscard]] int run() const {
    connect().download(id, routes::kReadFile, file, [](const Source& source) {
      for (std::string_view piece; !(piece = source()).empty();) {
        write_output(piece);
      }
    });
    return 0;
  }

  std::string id;
  api::FileRange file;
};

struct WriteFile {
  void declare(Syntax& syntax) {
    syntax.sandbox(id);
    syntax.argument("PATH", &file.path, "The file");
    syntax.user(file.user);
    syntax.option("--mode", &file.mode, "OCTAL", "Such as 755; a file that exists keeps its own");
  }

  [[nodiscard]] int run() const {
    connect().upload(id, routes::kWriteFile, file,
                     [](const Sink& sink) { pour(STDIN_FILENO, sink); });
    return 0;
  }

  std::string id;
  api::NewFile file;
};

struct Stat : Query<routes::kStat> {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.argument("PATH", &arguments.path, "The file");
    syntax.flag("-L,--follow", arguments.follow, "Describe what a link leads to");
  }

  [[nodiscard]] int run() const {
    ask([](const api::FileInfo& file) {
      print_table({file_table()[0], row_for(file, file.path)});
    });
    return 0;
  }
};

struct ListFiles : Query<routes::kListFiles> {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.optional_argument("PATH", &arguments.path, "The folder");
    syntax.option("--depth", &arguments.depth, "LEVELS", "1 by default; 0 is all");
    syntax.option("--include", &arguments.include, "GLOB", "Only entries that match");
    syntax.option("--exclude", &arguments.exclude, "GLOB", "Leave out what matches");
  }

  int run() {
    Client client = connect();
    std::vector<api::FileInfo> files;
    do {
      api::Listing page = client.call(id, routes::kListFiles, arguments);
      std::ranges::move(page.entries, std::back_inserter(files));
      arguments.cursor = page.next_cursor;
    } while (arguments.cursor);

    Table rows = file_table();
    for (const api::FileInfo& file : files) {
      rows.push_back(row_for(file, arguments.depth == 1 ? file.name : file.path));
    }
    json ? print_line(encode(files)) : print_table(rows);
    return 0;
  }
};

struct MakeFolder : Query<routes::kMakeFolder> {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.argument("PATH", &arguments.path, "The folder");
    syntax.option("--mode", &arguments.mode, "OCTAL", "Such as 700");
  }

  [[nodiscard]] int run() const {
    ask(show_nothing);
    return 0;
  }
};

struct Move : Query<routes::kMove> {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.argument("FROM", &arguments.from, "The file or folder");
    syntax.argument("TO", &arguments.to, "Its new path");
    syntax.flag("--overwrite", arguments.overwrite, "Replace what is there");
  }

  [[nodiscard]] int run() const {
    ask(show_nothing);
    return 0;
  }
};

struct RemoveFile {
  void declare(Syntax& syntax) {
    syntax.sandbox(id);
    syntax.argument("PATH", &paths, "The files");
    syntax.user(removal.user);
    syntax.flag("-r,--recursive", removal.recursive, "Folders too, with all that they hold");
  }

  int run() {
    Client client = connect();
    return try_each(paths, [&](const std::string& path) {
      removal.path = path;
      client.call(id, routes::kRemoveFile, removal);
    });
  }

  std::string id;
  std::vector<std::string> paths;
  api::Removal removal;
};

struct Watch : Query<routes::kWatch> {
  void declare(Syntax& syntax) {
    begin(syntax);
    syntax.optional_argument("PATH", &arguments.path, "A folder or a file");
    syntax.option("--exclude", &arguments.exclude, "GLOB", "Leave out what matches");
    syntax.flag("--no-recursive", shallow, "Leave out the folders in it");
  }

  int run() {
    arguments.recursive = !shallow;
    connect().follow<api::WatchEvent>(id, routes::kWatch, arguments, [this](const auto& event) {
      print_line(json ? encode(event) : printable(describe(event)));
    });
    return 0;
  }

  static std::string describe(const api::WatchEvent& event) {
    return concat(name_of(event.type.value_or(api::ChangeType::kOverflow)),
                  event.old_path ? concat(" ", *event.old_path, " ->") : "",
                  event.path ? " " + *event.path : "");
  }

  bool shallow = false;
};

}  // namespace

void add_file_commands(Syntax& root) {
  Syntax file = root.group("file", "Read, write, list, move and remove a sandbox's files");
  file.add<Read>("read", "Print a file");
  file.add<WriteFile>("write", "Replace a file with stdin, at one stroke");
  file.add<Stat>("stat", "Describe a file");
  file.add<ListFiles>("ls", "List a folder");
  file.add<MakeFolder>("mkdir", "Make a folder and its parents");
  file.add<Move>("mv", "Move a file or folder");
  file.add<RemoveFile>("rm", "Remove files");

  root.add<Watch>("watch", "Print changes to a sandbox's files as they happen");
}

}  // namespace cloche::cli
