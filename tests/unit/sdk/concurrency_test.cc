#include "cloche/concurrency.h"

#include "cloche/cache.h"
#include "cloche/call.h"
#include "cloche/program.h"
#include "cloche/stream.h"
#include "core/host/host.h"
#include "tests/unit/support.h"

namespace cloche {
namespace {

using namespace std::chrono_literals;

class Kit : public testing::Test {
 protected:
  template <class T>
  std::string failure(Task<T> task) {
    return failure_of([&] { host.run(std::move(task)); });
  }

  core::Host host;
};

Task<int> at_once(int value) {
  co_return value;
}

Task<> fail_soon(Code code) {
  co_await yield();
  throw Error(code, "as planned");
}

// Records that it ran, and then that it was stopped.
Task<> wait_for_ever(std::string& history) {
  history += "started";
  try {
    co_await until_stopped();
  } catch (const Error&) {
    history += ", stopped";
    throw;
  }
}

Task<> count(int& calls) {
  ++calls;
  co_await yield();
}

Task<int> sum_of_a_million_ones() {
  int sum = 0;
  for (int step = 0; step < 1'000'000; ++step) {
    sum += co_await at_once(1);
  }
  co_return sum;
}

TEST_F(Kit, TasksThatFinishAtOnceNeedNeitherTheLoopNorStack) {
  Task<int> task = sum_of_a_million_ones();
  task.start({});
  ASSERT_TRUE(task.done());
  EXPECT_EQ(task.result(), 1'000'000);
}

TEST_F(Kit, WorkThatNeverWaitsNeverStartsItsGuard) {
  std::string history;
  EXPECT_EQ(host.run(guarded(at_once(7), wait_for_ever(history))), 7);
  EXPECT_EQ(history, "");
}

TEST_F(Kit, AGuardIsStoppedWhenTheWorkEnds) {
  std::string history;
  host.run(guarded(yield(), wait_for_ever(history)));
  EXPECT_EQ(history, "started, stopped");
}

TEST_F(Kit, AFailingGuardStopsTheWorkAndGivesItsOwnError) {
  std::string history;
  EXPECT_EQ(failure(guarded(wait_for_ever(history), fail_soon(Code::kConflict))),
            "conflict: as planned");
  EXPECT_EQ(history, "started, stopped");
}

TEST_F(Kit, AllOfGivesTheFirstFailureOnceTheRestHaveStopped) {
  std::string history;
  EXPECT_EQ(failure(all_of(wait_for_ever(history), fail_soon(Code::kNotFound))),
            "not_found: as planned");
  EXPECT_EQ(history, "started, stopped");
}

TEST_F(Kit, ADeadlineEndsEveryKindOfWait) {
  const auto [quiet, other] = make_socket_pair();
  EXPECT_EQ(failure(within(1ms, "late", readable(quiet.get()))), "internal: late");
  EXPECT_EQ(failure(within(1ms, "late", sleep_for(1h))), "internal: late");
  EXPECT_EQ(failure(within(1ms, "late", run_program({"sleep", "300"}))), "internal: late");
}

TEST_F(Kit, UndoRunsToItsEndEvenAfterAStop) {
  int undone = 0;
  host.run(or_undo(at_once(1), count(undone)));
  EXPECT_EQ(undone, 0);

  EXPECT_EQ(failure(within(1ms, "late", or_undo(until_stopped(), count(undone)))),
            "internal: late");
  EXPECT_EQ(undone, 1);
}

TEST_F(Kit, BlockingWorkRunsOffTheLoopAndItsErrorComesBack) {
  bool on_loop = true;
  host.run(blocking([&] { on_loop = host.loop().is_this_thread(); }));
  EXPECT_FALSE(on_loop);
  EXPECT_EQ(failure(blocking([] { throw Error(Code::kTooLarge, "too much"); })),
            "too_large: too much");
}

TEST_F(Kit, AGroupStopsItsTasksAndWaitsForThem) {
  std::string history;
  TaskGroup group;
  group.spawn(wait_for_ever(history));
  host.run(group.stop());
  EXPECT_EQ(history, "started, stopped");
}

TEST_F(Kit, SharedWorkIsDoneOnceAndOutlivesThoseWhoLeave) {
  TaskGroup group;
  SharedWork shared(group);
  int calls = 0;
  host.run(all_of(shared.join("key", count(calls)), shared.join("key", count(calls))));
  EXPECT_EQ(calls, 1);

  std::string history;
  EXPECT_EQ(failure(within(1ms, "late", shared.join("key", wait_for_ever(history)))),
            "internal: late");
  EXPECT_EQ(history, "started");
  host.run(group.stop());
}

Task<> send_and_close(Fd socket, std::string bytes) {
  co_await write_all(socket.get(), bytes);
  socket.close();
}

Task<> receive(int socket, std::string& bytes) {
  bytes = co_await read_tail(socket, SIZE_MAX);
}

TEST_F(Kit, StreamsCarryMoreThanABufferHolds) {
  auto [reader, writer] = make_socket_pair();
  const std::string sent = random_bytes(1'000'000);
  std::string received;
  host.run(all_of(send_and_close(std::move(writer), sent), receive(reader.get(), received)));
  EXPECT_TRUE(received == sent);
}

// A line that was refused stands as its error's code.
Task<> receive_lines(int socket, std::vector<std::string>& lines) {
  LineReader reader(socket);
  while (true) {
    try {
      std::optional<std::string> line = co_await reader.next();
      if (!line) {
        co_return;
      }
      lines.push_back(std::move(*line));
    } catch (const Error& error) {
      lines.emplace_back(name_of(error.code()));
    }
  }
}

TEST_F(Kit, ReadingGoesOnAfterALineThatIsTooLong) {
  auto [reader, writer] = make_socket_pair();
  const std::string flood(LineReader::kMaxLineBytes + (1 << 20), 'x');
  std::vector<std::string> lines;
  host.run(all_of(send_and_close(std::move(writer), concat("first\n\n", flood, "\nlast")),
                  receive_lines(reader.get(), lines)));
  EXPECT_THAT(lines, ElementsAre("first", "", "too_large", "last"));
}

Task<> send_together(Fd socket, std::vector<std::string> lines) {
  LineWriter writer(socket.get());
  std::vector<Task<>> writes;
  writes.reserve(lines.size());
  for (const std::string& line : lines) {
    writes.push_back(discard(writer.write(line)));
  }
  co_await all_of(std::move(writes));
  socket.close();
}

TEST_F(Kit, LinesFromSeveralTasksStayWholeAndInOrder) {
  auto [reader, writer] = make_socket_pair();
  const std::vector<std::string> sent{std::string(900'000, 'a'), "b", std::string(900'000, 'c')};
  std::vector<std::string> received;
  host.run(all_of(send_together(std::move(writer), sent), receive_lines(reader.get(), received)));
  EXPECT_TRUE(received == sent);
}

Task<> pass(std::string& history) {
  history += "in ";
  co_await yield();
  history += "out ";
}

TEST_F(Kit, ATurnstileHoldsTheRestBackAndLosesNoPlaceToAFailure) {
  Turnstile turnstile(1);
  EXPECT_EQ(failure(turnstile.run(fail_soon(Code::kConflict))), "conflict: as planned");

  std::string history;
  host.run(all_of(turnstile.run(pass(history)), turnstile.run(pass(history))));
  EXPECT_EQ(history, "in out in out ");
}

TEST_F(Kit, AFailedProgramsErrorHoldsWhatItSaid) {
  EXPECT_THAT(failure(run_program({"ls", "/no/such/file"})),
              AllOf(HasSubstr("ls failed with status"), HasSubstr("/no/such/file")));
}

Task<> fill_entry(Path entry, int& builds) {
  if (const auto draft = co_await CacheDraft::unless_present(entry)) {
    ++builds;
    replace_file(draft->folder() / "file", "content");
    co_await draft->publish(entry);
  }
}

TEST_F(Kit, ACacheEntryIsMadeOnceAndKeepsNothingOfAFailedAttempt) {
  const ScratchFolder cache;
  make_private_dirs(cache / "entry.draft/leftover");

  int builds = 0;
  host.run(all_of(fill_entry(cache / "entry", builds), fill_entry(cache / "entry", builds)));

  EXPECT_EQ(builds, 1);
  EXPECT_EQ(read_file(cache / "entry/file"), "content");
  EXPECT_FALSE(std::filesystem::exists(cache / "entry/leftover"));
}

}  // namespace
}  // namespace cloche
