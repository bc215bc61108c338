// store/1. Each check removes what it has put, since the store may be a real one.
#include "cloche/api/store.h"

#include "cloche/random.h"
#include "contracts/suites.h"

namespace cloche::contracts {
namespace {

namespace store = api::store;

constexpr std::size_t kSparseBytes = std::size_t{32} << 20;

api::StoreTransfer sample(const Trial& trial, std::string key, std::string_view content) {
  const Path folder = trial.new_folder();
  write_new_file(folder / "data", content);
  write_new_file(folder / "empty", "");
  write_new_file(folder / "sparse", "start");
  std::filesystem::resize_file(folder / "sparse", kSparseBytes);
  return {.key = std::move(key), .folder = folder};
}

Task<Path> fetch(Trial& trial, std::string key) {
  const api::StoreTransfer transfer{.key = std::move(key), .folder = trial.new_folder()};
  co_await trial.ask(store::kGet, transfer);
  co_return transfer.folder;
}

Task<> forget(Trial& trial, std::string key) {
  return discard(trial.ask(store::kRemove, {.key = std::move(key)}));
}

Task<> gives_back_what_was_put(Trial& trial) {
  const std::string content = random_bytes(kBulkChunkSize + 1);
  const api::StoreTransfer original = sample(trial, random_name(), content);
  co_await trial.ask(store::kPut, original);
  remove_tree(original.folder);

  const Path copy = co_await and_then(fetch(trial, original.key), forget(trial, original.key));
  expect(read_file(copy / "data") == content, "a file came back changed");
  expect(read_file(copy / "empty").empty(), "an empty file came back changed");
  expect(read_file(copy / "sparse") == "start" + std::string(kSparseBytes - 5, '\0'),
         "a file that ends in a hole came back changed");
  expect(std::cmp_less(disk_usage(copy), kSparseBytes / 2), "a file lost its holes");
}

Task<> keeps_a_taken_key(Trial& trial) {
  const std::string key = random_name();
  for (const std::string_view content : {"first", "second"}) {
    const api::StoreTransfer transfer = sample(trial, key, content);
    co_await trial.ask(store::kPut, transfer);
  }

  const Path copy = co_await and_then(fetch(trial, key), forget(trial, key));
  expect_text("a file", read_file(copy / "data"), "first");
}

Task<> forgets_a_removed_key(Trial& trial) {
  const api::StoreTransfer transfer = sample(trial, random_name(), "content");
  co_await trial.ask(store::kPut, transfer);
  const Path copy = co_await fetch(trial, transfer.key);

  co_await forget(trial, transfer.key);
  co_await expect_failure(Code::kNotFound, "`get`", fetch(trial, transfer.key));
  co_await forget(trial, transfer.key);
  expect_text("an earlier copy", read_file(copy / "data"), "content");
}

Task<> keeps_nothing_of_a_failed_put(Trial& trial) {
  const api::StoreTransfer transfer{.key = random_name(), .folder = trial.new_folder() / "missing"};
  const std::optional<Error> failure =
      co_await failure_in(discard(trial.ask(store::kPut, transfer)));
  expect(failure.has_value(), "`put` succeeded for a folder that does not exist");

  co_await and_then(expect_failure(Code::kNotFound, "`get`", fetch(trial, transfer.key)),
                    forget(trial, transfer.key));
}

constexpr auto kStoreChecks = std::to_array<Check>({
    {"gives back what was put, with its holes", gives_back_what_was_put},
    {"leaves a key that is taken as it is", keeps_a_taken_key},
    {"forgets a removed key, and takes a second remove", forgets_a_removed_key},
    {"keeps nothing of a put that fails", keeps_nothing_of_a_failed_put},
});

}  // namespace

constinit const Suite kStoreSuite{store::kInterface, kPatientSeconds, kStoreChecks};

}  // namespace cloche::contracts
