#include "plugins/transports/e2b/interpreter.h"

#include "plugins/transports/e2b/errors.h"
#include "plugins/transports/e2b/interpreter.schema.h"
#include "plugins/transports/e2b/ports.h"
#include "plugins/transports/e2b/site.h"

namespace cloche::e2b {
namespace {

constexpr const char* kModuleFolder = "/opt/cloche/e2b";
constexpr std::size_t kMaxRequestBytes = std::size_t{16} << 20;
constexpr double kOrderSeconds = 120;
constexpr std::size_t kComplaintBytes = 1024;

// These are as cloche_e2b_contexts.py has them. An id is PORT-NAME, and names the context's record.
constexpr const char* kRecordFolder = "/tmp/.cloche-contexts";
constexpr const char* kPythonContext = "61100-python";
constexpr const char* kBashContext = "61101-bash";
constexpr std::size_t kMaxIdBytes = 64;

// As cloche_e2b_kernel.py writes it.
constexpr std::string_view kLastLine = "{\"type\": \"end_of_execution\"}\n";
constexpr std::string_view kLostLine =
    R"({"type": "error", "name": "ContextLost", "traceback": "", )"
    R"("value": "the context was restarted, removed or killed while the code ran"})"
    "\n";

std::string checked_language(const std::string& given) {
  std::string language = lower_case(given);
  if (language != "python" && language != "bash") {
    throw_left_out(concat("code in ", quote(given), ", but only in python and bash"));
  }
  return language;
}

[[noreturn]] void throw_no_context(const std::string& id) {
  throw Error(Code::kNotFound, "the sandbox has no context " + quote(id));
}

std::int64_t port_of(const std::string& id) {
  const std::optional<std::int64_t> port =
      parse_integer(std::string_view(id).substr(0, id.find('-')));
  if (!port || id.size() > kMaxIdBytes ||
      id.find_first_not_of("-0123456789abcdefghijklmnopqrstuvwxyz") != std::string::npos) {
    throw_no_context(id);
  }
  return *port;
}

std::vector<Context> contexts_in(const api::CommandResult& result) {
  if (result.exit_code != 0) {
    std::string complaint;
    append_to_tail(complaint, result.error_output, kComplaintBytes);
    throw Error(Code::kInternal, concat("the code interpreter, which needs python3 in the image, ",
                                        "has failed: ", printable(trim(complaint))));
  }

  auto report = decode<ContextReport>(result.output);
  if (report.missing) {
    throw_no_context(*report.missing);
  }
  if (report.invalid) {
    throw Error(Code::kInvalidArgument, printable(*report.invalid));
  }
  if (report.full) {
    throw Error(Code::kNoCapacity, printable(*report.full));
  }
  return std::move(report.contexts);
}

Task<std::vector<Context>> carry_out_order(const Visit& visit, ContextOrder order) {
  Site& site = visit.request.site;
  const Account account = co_await site.accounts.find(visit.box, "");
  order.cwd = account.resolve(order.cwd.value_or(""));

  const api::Place folder{.path = kModuleFolder, .user = "root"};
  co_await visit.box.push_tree(folder, site.modules);

  const api::Command command{.argv = {"python3", concat(kModuleFolder, "/cloche_e2b_contexts.py")},
                             .cwd = account.home,
                             .env = account.env,
                             .user = account.user,
                             .input = encode(order),
                             .timeout_seconds = kOrderSeconds};
  const api::CommandResult result = co_await visit.box.operate(api::commands::kExec, command);
  co_return contexts_in(result);
}

// Another context may have been given the port of one that was removed.
Task<std::string> context_for(const Box& box, const ExecuteRequest& request) {
  if (!request.context_id) {
    const bool is_bash = checked_language(request.language.value_or("python")) == "bash";
    co_return std::string(is_bash ? kBashContext : kPythonContext);
  }

  const std::string& id = *request.context_id;
  port_of(id);
  if (id != kPythonContext && id != kBashContext) {
    const api::StatQuery query{.path = concat(kRecordFolder, "/", id), .user = "root"};
    const std::optional<api::FileInfo> record =
        co_await unless<Code::kNotFound>(box.operate(api::files::kStat, query));
    if (!record) {
      throw_no_context(id);
    }
  }
  co_return id;
}

// There is no heartbeat, since an SDK may take its timeout as one for silence. Hanging up on the
// kernel interrupts the cell.
Task<> run_cell(const Visit& visit, std::string_view order, int kernel) {
  http::Exchange& exchange = visit.request.exchange;
  co_await write_all(kernel, order, "\n");

  const http::Fields fields{{"Content-Type", "application/x-ndjson"}};
  co_await exchange.begin_stream(fields);

  LineReader reader(kernel);
  for (bool ended = false; !ended;) {
    std::string lines = co_await reader.next_lines();
    ended = lines.empty() || lines.ends_with(kLastLine);
    if (lines.empty()) {
      co_await visit.box.require_running();
      lines = kLostLine;
    }
    co_await exchange.write(lines);
  }
  co_await exchange.finish_stream();
}

// A kernel starts with its first cell, and again in a copy of the sandbox's disk.
Task<> run_in_context(const Visit& visit, ExecuteRequest request) {
  const std::string id = co_await context_for(visit.box, request);
  const std::string order = encode(request);
  const std::function<Task<>(int)> converse = [&visit, &order](int kernel) {
    return run_cell(visit, order, kernel);
  };

  bool ran = co_await converse_with(visit.box, port_of(id), converse);
  if (!ran) {
    const ContextOrder opening{.verb = ContextVerb::kOpen, .id = id};
    co_await carry_out_order(visit, opening);
    ran = co_await converse_with(visit.box, port_of(id), converse);
  }
  if (!ran) {
    throw Error(Code::kInternal, "the context's kernel has started, but cannot be reached");
  }
}

ContextOrder order_in(const Request& request, const std::string& body) {
  if (request.is("GET", "contexts")) {
    return {.verb = ContextVerb::kList};
  }
  if (request.is("POST", "contexts")) {
    const auto asked = decode<NewContext>(body.empty() ? "{}" : body);
    return {.verb = ContextVerb::kCreate,
            .language = checked_language(asked.language),
            .cwd = asked.cwd};
  }
  if (request.is("POST", "contexts/*/restart")) {
    return {.verb = ContextVerb::kRestart, .id = request.target.segments[1]};
  }
  if (request.is("DELETE", "contexts/*")) {
    return {.verb = ContextVerb::kRemove, .id = request.target.segments[1]};
  }
  request.throw_no_route();
}

}  // namespace

Task<> execute_code(Visit& visit) {
  http::Exchange& exchange = visit.request.exchange;
  const std::string body = co_await exchange.read_all(kMaxRequestBytes);
  co_await guarded(run_in_context(visit, decode<ExecuteRequest>(body)), exchange.watch_client());
}

Task<> serve_contexts(Visit& visit) {
  http::Exchange& exchange = visit.request.exchange;
  const std::string body = co_await exchange.read_all(kMaxRequestBytes);
  const ContextOrder order = order_in(visit.request, body);
  const std::vector<Context> contexts =
      co_await guarded(carry_out_order(visit, order), exchange.watch_client());

  std::string json = "{}";
  if (order.verb == ContextVerb::kList) {
    json = encode(contexts);
  } else if (!contexts.empty()) {
    json = encode(contexts.front());
  }
  co_await send_json(exchange, kOk, json);
}

}  // namespace cloche::e2b
