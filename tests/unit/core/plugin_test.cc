// The loader, the router and the kit together, across a real shared-object boundary.
#include "core/host/host.h"
#include "core/loader/instances.h"
#include "tests/unit/core/fixture.h"
#include "tests/unit/support.h"

namespace cloche::core {
namespace {

using namespace std::chrono_literals;

class Plugins : public testing::Test {
 protected:
  void TearDown() override { host.run(instances.stop()); }

  // "state: reason" of the fixture, once started.
  std::string start(std::string_view trouble = "") {
    NodeConfig config;
    config.plugins["fixture"] = {.library = this_program().parent_path() / "core/fixture.so",
                                 .settings = {concat(R"({"trouble": ")", trouble, R"("})")}};
    host.run(instances.start(discover(scratch.path(), config, {})));

    const api::PluginStatus& status = instances.statuses().back();
    return concat(name_of(status.state), ": ", status.reason);
  }

  template <class T>
  std::string failure(Task<T> task) {
    return failure_of([&] { host.run(std::move(task)); });
  }

  ScratchFolder scratch;
  Host host;
  Instances instances{host.router(), {.data = scratch.path()}};
};

TEST_F(Plugins, AStartThatThrowsFailsWithTheCause) {
  EXPECT_EQ(start("constructor"), "failed: its start failed: the constructor threw");
  EXPECT_THAT(start("odd"), HasSubstr("unknown type"));
  EXPECT_EQ(start("start"), "failed: its start failed: start threw");

  EXPECT_THAT(failure_of([this] { instances.require_no_failure(); }),
              HasSubstr(R"(plugin "fixture": its start failed: start threw)"));
  EXPECT_TRUE(host.router().providers(fixture::kInterface).empty());
}

TEST_F(Plugins, OneThatCannotWorkHereIsSkippedAndNotFailed) {
  EXPECT_EQ(start("host"), "skipped: this host has no frobnicator");
  EXPECT_NO_THROW(instances.require_no_failure());
}

TEST_F(Plugins, ACallThatNeedsNoIoCompletesOnTheCallersStack) {
  start();
  Task<api::ImageName> task = call(fixture::kEcho, {.name = "hello"});
  task.start({});
  ASSERT_TRUE(task.done());
  EXPECT_EQ(task.result().name, "hello");
}

TEST_F(Plugins, AnErrorCrossesWithItsCode) {
  start();
  EXPECT_EQ(failure(call(fixture::kEcho, {})), "not_found: there is nothing to echo");
  EXPECT_THAT(failure(call_raw("", fixture::kInterface, "echo", {.json = "[]"})),
              StartsWith("invalid_argument"));
}

TEST_F(Plugins, WhatNobodyProvidesIsUnsupported) {
  start();
  EXPECT_THAT(failure(call_raw("", fixture::kInterface, "newer", {.json = "{}"})),
              StartsWith("unsupported"));
  EXPECT_THAT(failure(call("stranger", fixture::kHang, kNothing)),
              AllOf(StartsWith("unsupported"), HasSubstr("stranger")));
}

TEST_F(Plugins, StoppingTheCallerCancelsTheCall) {
  start();
  EXPECT_EQ(failure(within(1ms, "late", call(fixture::kHang, kNothing))), "internal: late");
}

TEST_F(Plugins, StoppingAPluginEndsItsOpenCalls) {
  start();
  Task<api::Empty> open = call(fixture::kHang, kNothing);
  open.start({});

  host.run(instances.stop());

  ASSERT_TRUE(open.done());
  EXPECT_EQ(Error::from(open.error()).code(), Code::kCancelled);
}

TEST_F(Plugins, APluginThatIsStoppingTakesNoNewCalls) {
  start();
  Task<> stopping = discard(instances.stop());
  stopping.start({});

  EXPECT_EQ(failure(call(fixture::kEcho, {.name = "late"})), "cancelled: the plugin is stopping");
  host.loop().run_until([&stopping] { return stopping.done(); });
}

TEST_F(Plugins, DescriptorsCrossBothWaysAndAreClosedIfNobodyTakesThem) {
  start();
  for (const std::string target : {"fixture", "stranger"}) {
    auto [ours, theirs] = make_socket_pair();
    Message request{.json = "{}"};
    request.fds.push_back(std::move(theirs));

    std::size_t returned = 0;
    failure_of([&] {
      returned = host.run(call_raw(target, fixture::kInterface, "send_back", std::move(request)))
                     .fds.size();
    });

    EXPECT_EQ(returned, target == "fixture" ? 1 : 0);
    EXPECT_EQ(read_to_end(ours.get()), target == "fixture" ? "touched" : "");
  }
}

}  // namespace
}  // namespace cloche::core
