// A plugin built with the kit, which misbehaves as its settings or its callers ask.
#include "cloche/plugin.h"
#include "cloche/stream.h"
#include "tests/unit/core/config.schema.h"
#include "tests/unit/core/fixture.h"

namespace cloche::fixture {
namespace {

class Fixture : public Plugin {
 public:
  using Config = fixture::Config;
  static constexpr auto kProvides = interfaces(kInterface);

  Fixture(const api::Setup& /*setup*/, const Config& config) : trouble_(config.trouble) {
    if (trouble_ == "constructor") {
      throw std::runtime_error("the constructor threw");
    }
    serve(kEcho, &Fixture::echo);
    serve(kHang, &Fixture::hang);
    serve(kSendBack, &Fixture::send_back);
  }

  Task<> start() override {
    tasks().spawn(until_stopped());
    co_await yield();

    if (trouble_ == "start") {
      throw std::runtime_error("start threw");
    }
    if (trouble_ == "odd") {
      throw 42;  // NOLINT(*-exception-baseclass)
    }
    if (trouble_ == "host") {
      throw Error(Code::kUnsupported, "this host has no frobnicator");
    }
  }

 private:
  Task<api::ImageName> echo(api::ImageName message) {
    if (message.name.empty()) {
      throw Error(Code::kNotFound, "there is nothing to echo");
    }
    co_return message;
  }

  Task<> hang(api::Empty /*nothing*/) { return until_stopped(); }

  Task<> send_back(api::Empty /*nothing*/, Fds& fds) {
    co_await write_all(fds.at(0).get(), "touched");
  }

  std::string trouble_;
};

}  // namespace
}  // namespace cloche::fixture

CLOCHE_PLUGIN(cloche::fixture::Fixture);
