#include "contracts/trial.h"

#include <algorithm>

#include "cloche/api/commands.h"
#include "cloche/api/images.h"
#include "cloche/api/sandboxes.h"
#include "cloche/host.h"
#include "cloche/random.h"
#include "cloche/stream.h"
#include "contracts/report.h"

namespace cloche::contracts {
namespace {

constexpr std::int64_t kDiskMb = 64;
constexpr std::size_t kMostCollected = std::size_t{16} << 20;

struct Answer {
  std::optional<cloche_status> status;
  Message reply;
  Signal arrived;
};

void take_answer(void* context, cloche_status status, const cloche_message* reply) {
  auto* answer = static_cast<Answer*>(context);
  answer->status = status;
  answer->reply = Message::take(*reply);
  answer->arrived.notify();
}

Error read_failure(const std::string& json) {
  api::Failure failure;
  try {
    failure = decode<api::Failure>(json);
  } catch (const Error& error) {
    throw Breach(concat("the failure ", quote(json), " is malformed: ", error.what()));
  }

  const Code code = code_named(failure.code);
  expect(name_of(code) == failure.code, quote(failure.code), " is not a code of the API");
  expect(!failure.message.empty(), "a failure has no message");
  return {code, failure.message};
}

Task<> cancel_after(Duration patience) {
  co_await sleep_for(patience);
  throw Inapplicable("it takes longer");
}

}  // namespace

void expect_text(std::string_view what, std::string_view actual, std::string_view expected) {
  expect(actual == expected, what, " is ", quote(actual), ", not ", quote(expected));
}

Task<std::optional<Error>> failure_in(Task<> work) {
  try {
    co_await work;
    co_return std::nullopt;
  } catch (const Error& error) {
    co_return error;
  }
}

Task<bool> ends_within(Duration patience, Task<> work) {
  try {
    co_await guarded(std::move(work), cancel_after(patience));
    co_return true;
  } catch (const Inapplicable&) {
    co_return false;
  }
}

bool Trial::provides(std::string_view interface) const {
  return std::ranges::count(subject_.provides, interface) > 0;
}

Path Trial::new_folder() const {
  Path folder = scratch_ / random_name();
  make_private_dirs(folder);
  return folder;
}

Task<Message> Trial::ask_raw(std::string interface, std::string method, Message request) const {
  auto fields = decode<std::map<std::string, RawJson>>(request.json);
  fields["from_a_later_revision"].text = R"({"key": "ignore this"})";
  request.json = encode(fields);

  Answer answer;
  const cloche_operation operation = request.hand_to([&](const cloche_message* message) {
    return host().call(subject().c_str(), interface.c_str(), method.c_str(), message, take_answer,
                       &answer);
  });

  const std::stop_token stop = co_await ThisStopToken();
  const std::stop_callback cancel(stop, [operation] { host().cancel(operation); });
  while (!answer.status) {
    co_await shielded(answer.arrived.wait());
  }

  if (answer.status != CLOCHE_OK) {
    throw read_failure(answer.reply.json);
  }
  co_return std::move(answer.reply);
}

Task<std::string> Trial::shell(std::string line) {
  const api::Machine shared = co_await machine();
  co_return co_await run_in(shared, std::move(line));
}

Task<api::Machine> Trial::machine() {
  if (!machine_) {
    const api::MachineOrder order = co_await order_for(std::nullopt);
    machine_ = co_await make_machine(order);
  }
  co_return *machine_;
}

Task<api::MachineOrder> Trial::order_for(std::optional<std::string> backend) {
  // A first use builds the image and probes the host, which is not the plugin's time.
  const StoppedClock stopped;

  const api::CreateCall spec{.caller = {.admin = true}, .spec = {.backend = std::move(backend)}};
  api::MachineOrder order{.id = random_name()};
  order.shape = co_await call(api::sandboxes::kResolve, spec);
  order.shape.disk_mb = kDiskMb;

  const api::ImageName image{.name = order.shape.image};
  co_await call(api::images::kResolve, image);
  co_return order;
}

Task<std::string> run_in(api::Machine machine, std::string line) {
  const InSandbox<api::Command> job{.workplace = Trial::workplace_of(machine),
                                    .arguments = {.command = line}};
  const api::CommandResult result = co_await call(api::commands::kExec, job);
  expect(result.exit_code == 0, quote(line), " ended with code ", result.exit_code, ": ",
         quote(result.error_output));
  co_return result.output;
}

Task<api::Machine> make_machine(api::MachineOrder order) {
  const std::vector<std::string> pools = co_await providers_of(api::pool::kInterface);
  const std::string maker = pools.empty() ? order.shape.backend : pools.front();
  co_return co_await call(maker, api::backend::kCreate, order);
}

Task<> collect(Fd source, std::string& bytes) {
  bytes = co_await read_tail(source.get(), kMostCollected);
}

Task<> pour_into(Fd sink, std::string bytes) {
  co_await write_all(sink.get(), bytes);
  sink.close();
}

}  // namespace cloche::contracts
