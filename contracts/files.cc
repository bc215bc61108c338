// files/1, in a real sandbox.
#include "cloche/api/files.h"

#include "cloche/random.h"
#include "cloche/stream.h"
#include "contracts/suites.h"

namespace cloche::contracts {
namespace {

namespace files = api::files;

// Joins what one method writes to what the other reads.
template <class From, class To, class Read, class Written>
Task<> pipe_between(Trial& trial, SandboxMethod<From, Read> read, const From& from,
                    SandboxMethod<To, Written> write, const To& to) {
  Fds reading;
  Fds writing;
  writing.push_back(open_channel(reading));
  co_await all_of(discard(trial.operate(read, from, std::move(reading))),
                  discard(trial.operate(write, to, std::move(writing))));
}

Task<> copies_a_file(Trial& trial) {
  co_await trial.shell("head -c 1000000 /dev/urandom >original");
  const api::FileRange from{.path = "original"};
  const api::NewFile to{.path = "new/copy", .mode = "640"};
  co_await pipe_between(trial, files::kRead, from, files::kWrite, to);
  co_await trial.shell("cmp original new/copy");

  const api::StatQuery query{.path = to.path};
  const api::FileInfo info = co_await trial.operate(files::kStat, query);
  expect(info.size == 1000000 && info.mode == "0640", "the copy is described as ", encode(info));
}

Task<> copies_a_tree(Trial& trial) {
  co_await trial.shell(
      "mkdir -p tree/inner && echo leaf >tree/inner/file && ln -s inner tree/link");
  const api::Place from{.path = "tree"};
  const api::Place to{.path = "twin"};
  co_await pipe_between(trial, files::kPullTree, from, files::kPushTree, to);
  expect_text("the copy", co_await trial.shell("readlink twin/link; cat twin/link/file"),
              "inner\nleaf\n");
}

Task<> moves_and_removes(Trial& trial) {
  const api::NewFile folder{.path = "outer/first"};
  const api::Move move{.from = folder.path, .to = "outer/second"};
  const api::ListQuery outer{.path = "outer"};
  co_await trial.operate(files::kMakeFolder, folder);
  co_await trial.operate(files::kMove, move);
  const api::Listing listing = co_await trial.operate(files::kList, outer);
  expect(listing.entries.size() == 1 && listing.entries[0].name == "second", "it lists ",
         encode(listing));

  const api::Removal removal{.path = outer.path, .recursive = true};
  co_await trial.operate(files::kRemove, removal);
  co_await expect_failure(Code::kNotFound, "`list` after `remove`",
                          trial.operate(files::kList, outer));
}

Task<> searches_and_replaces(Trial& trial) {
  co_await trial.shell(R"(printf 'hay\nhay needle\n' >stack)");
  const api::Search search{.pattern = "ne+dle", .path = "stack"};
  const api::Matches found = co_await trial.operate(files::kSearch, search);
  expect(found.matches.size() == 1 && found.matches[0].line == 2, "it found ", encode(found));

  const api::Replacement change{.pattern = search.pattern, .replacement = "pin", .path = "stack"};
  co_await trial.operate(files::kReplace, change);
  expect_text("the file", co_await trial.shell("cat stack"), "hay\nhay pin\n");
}

constexpr auto kFilesChecks = std::to_array<Check>({
    {"reads, writes and describes a file", copies_a_file},
    {"pulls and pushes a tree, with its links", copies_a_tree},
    {"makes, moves, lists and removes folders", moves_and_removes},
    {"searches and replaces", searches_and_replaces},
});

}  // namespace

constinit const Suite kFilesSuite{files::kInterface, kPatientSeconds, kFilesChecks};

}  // namespace cloche::contracts
