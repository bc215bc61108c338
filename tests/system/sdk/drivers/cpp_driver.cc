// Answers the scenarios' requests with the C++ client. See tests/system/sdk/driver.py.
#include <condition_variable>
#include <iostream>
#include <thread>

#include "cloche/sandbox.h"
#include "libs/crypto/crypto.h"

namespace cloche {
namespace {

namespace routes = api::routes;
using Object = std::map<std::string, RawJson>;
using Seconds = std::chrono::duration<double>;

template <class Value>
Value member(const Object& object, const std::string& name) {
  return object.contains(name) ? decode<Value>(object.at(name).text) : Value();
}

void print(const Object& line) {
  std::cout << encode(line) << '\n' << std::flush;
}

// One request, and its reply so far.
struct Call {
  template <class Arguments>
  [[nodiscard]] Arguments all() const {
    return member<Arguments>(request, "args");
  }

  template <class Value = std::string>
  [[nodiscard]] Value arg(const std::string& name) const {
    return member<Value>(all<Object>(), name);
  }

  template <class Value>
  void give(const Value& value) {
    result = RawJson{.text = encode(value)};
  }

  [[nodiscard]] bool has_enough() const { return until && data.find(*until) != std::string::npos; }

  Object request;
  Client client;
  std::stop_source stop;
  std::string id = member<std::string>(request, "id");
  Sandbox box{client, {.id = id}};
  std::string input = from_base64(member<std::string>(request, "data"));
  std::optional<std::string> until = member<std::optional<std::string>>(request, "until");

  std::optional<RawJson> result;
  std::string data;
  std::string error_data;
};

using Operation = std::function<void(Call&)>;
using Operations = std::map<std::string, Operation>;

Sink into(std::string& bytes) {
  return [&bytes](std::string_view piece) { bytes += piece; };
}

template <class Arguments, class Reply>
Operation plain(Client::Route<Arguments, Reply> route) {
  return [route](Call& c) { c.give(c.box.call(route, c.all<Arguments>())); };
}

template <class Spec, class Reply>
Operation with_spec(Reply (Client::*method)(std::string_view, const Spec&)) {
  return [method](Call& c) { c.give((c.client.*method)(c.id, c.all<Spec>())); };
}

void exec_stream(Call& c) {
  const Fd input = make_memory_file("stdin", c.input);
  c.give(c.box.exec(
      c.all<api::Command>(),
      {.input = input.get(), .on_output = into(c.data), .on_error_output = into(c.error_data)}));
}

void join_terminal(Call& c) {
  c.box.write_input(c.all<api::InputOrder>(), c.input);
  try {
    c.box.attach(c.all<api::Attachment>(), [&c](std::string_view piece) {
      c.data += piece;
      if (c.has_enough()) {
        c.stop.request_stop();
      }
    });
  } catch (const Error&) {
    if (!c.has_enough()) {
      throw;
    }
  }
}

void converse(Call& c, Stream stream) {
  const std::jthread writer([&] {
    try {
      stream.write(c.input);
      if (!c.until) {
        stream.close_write();
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the reader meets the same.
    }
  });
  for (std::string piece; !c.has_enough() && !(piece = stream.read()).empty();) {
    c.data += piece;
  }
}

void watch(Call& c) {
  auto left = member<std::int64_t>(c.request, "count");
  c.box.watch(c.all<api::Watch>(), [&left](const api::WatchEvent& event) {
    if (event.type == api::ChangeType::kReady) {
      print({{"ready", {"true"}}});
      return left > 0;
    }
    print({{"event", {encode(event)}}});
    return --left > 0;
  });
}

void follow_events(Call& c) {
  auto left = member<std::int64_t>(c.request, "count");
  const auto take = [&c, &left](const api::SandboxEvent& event) {
    if (left > 0) {
      print({{"event", {encode(event)}}});
      --left;
    }
    if (left == 0) {
      c.stop.request_stop();
    }
  };

  try {
    c.client.follow_events(take, [] { print({{"ready", {"true"}}}); });
  } catch (const Error&) {
    if (!c.stop.stop_requested() || left > 0) {
      throw;
    }
  }
}

void set_pools(Call& c) {
  const auto pools = c.arg<std::vector<api::PoolConfig>>("pools");
  c.give(c.arg<bool>("keep_others") ? c.client.set_pool(pools.at(0)) : c.client.set_pools(pools));
}

void push_tree(Call& c) {
  c.give(c.client.upload(c.id, routes::kPushTree, c.all<api::Place>(),
                         [&c](const Sink& sink) { sink(c.input); }));
}

void pull_tree(Call& c) {
  c.client.download(c.id, routes::kPullTree, c.all<api::Place>(), [&c](const Source& source) {
    for (std::string_view piece; !(piece = source()).empty();) {
      c.data += piece;
    }
  });
}

void load_image(Call& c) {
  c.give(
      c.client.load_image(c.arg("name"), [&c](const Sink& sink) { sink(c.input); }, c.arg("tag")));
}

Operations of_the_node() {
  using Text = std::optional<std::string>;
  return {
      {"getHealth", [](Call& c) { c.client.health(); }},
      {"getInfo", [](Call& c) { c.give(c.client.info()); }},
      {"listTools", [](Call& c) { c.give(c.client.tools()); }},
      {"callTool",
       [](Call& c) {
         c.give(c.client.call_tool(c.arg("name"), c.arg<RawJson>("arguments").text));
       }},
      {"createSandbox",
       [](Call& c) {
         c.give(c.client.create(c.all<api::SandboxSpec>(), c.arg<Text>("idempotency_key")));
       }},
      {"listSandboxes", [](Call& c) { c.give(c.client.list(c.arg<Labels>("labels"))); }},
      {"deleteSandboxes",
       [](Call& c) { c.give(c.client.remove_selected(c.arg<Labels>("labels"))); }},
      {"listCheckpoints",
       [](Call& c) {
         c.give(c.client.checkpoints(c.arg<Text>("sandbox_id"), c.arg<Labels>("labels")));
       }},
      {"getCheckpoint", [](Call& c) { c.give(c.client.get_checkpoint(c.arg("name"))); }},
      {"deleteCheckpoint", [](Call& c) { c.client.remove_checkpoint(c.arg("name")); }},
      {"listTemplates", [](Call& c) { c.give(c.client.templates()); }},
      {"getTemplate", [](Call& c) { c.give(c.client.get_template(c.arg("name"))); }},
      {"deleteTemplate", [](Call& c) { c.client.remove_template(c.arg("name")); }},
      {"createVolume", [](Call& c) { c.give(c.client.create_volume(c.all<api::VolumeSpec>())); }},
      {"listVolumes", [](Call& c) { c.give(c.client.volumes()); }},
      {"getVolume", [](Call& c) { c.give(c.client.get_volume(c.arg("name"))); }},
      {"deleteVolume", [](Call& c) { c.client.remove_volume(c.arg("name")); }},
  };
}

Operations of_the_service() {
  return {
      {"followEvents", follow_events},
      {"listNodes", [](Call& c) { c.give(c.client.nodes()); }},
      {"listTenants", [](Call& c) { c.give(c.client.tenants()); }},
      {"drainNode", [](Call& c) { c.give(c.client.drain()); }},
      {"undrainNode", [](Call& c) { c.client.undrain(); }},
      {"listPools", [](Call& c) { c.give(c.client.pools()); }},
      {"setPools", set_pools},
      {"reloadConfig", [](Call& c) { c.give(c.client.reload()); }},
      {"getMetrics", [](Call& c) { c.data = c.client.metrics(); }},
  };
}

Operations of_images() {
  return {
      {"importImage", [](Call& c) { c.give(c.client.import_image(c.all<api::ImageImport>())); }},
      {"loadImage", load_image},
      {"createImage", [](Call& c) { c.give(c.box.create_image(c.all<api::ImageSpec>())); }},
      {"listImages", [](Call& c) { c.give(c.client.images()); }},
      {"getImage", [](Call& c) { c.give(c.client.get_image(c.arg("name"))); }},
      {"deleteImage", [](Call& c) { c.client.remove_image(c.arg("name")); }},
      {"pruneImages", [](Call& c) { c.give(c.client.prune_images()); }},
  };
}

Operations of_a_sandbox() {
  return {
      {"getSandbox", [](Call& c) { c.give(c.client.get(c.id)); }},
      {"deleteSandbox", [](Call& c) { c.box.remove(); }},
      {"setLease", [](Call& c) { c.give(c.client.set_lease(c.id, c.arg<double>("ttl_seconds"))); }},
      {"forkSandbox", with_spec(&Client::fork)},
      {"hibernateSandbox", [](Call& c) { c.give(c.client.hibernate(c.id)); }},
      {"createCheckpoint", with_spec(&Client::create_checkpoint)},
      {"createTemplate", with_spec(&Client::create_template)},
      {"getEgress", [](Call& c) { c.give(c.box.egress()); }},
      {"setEgress", with_spec(&Client::set_egress)},
      {"getUsage", plain(routes::kUsage)},
      {"createPreview", with_spec(&Client::create_preview)},
      {"connectPort",
       [](Call& c) { converse(c, c.box.connect_port(c.arg<std::int64_t>("port"))); }},
      {"listLanguageServers",
       [](Call& c) { c.give(c.box.call(routes::kListLanguageServers).language_servers); }},
      {"connectLanguageServer",
       [](Call& c) {
         converse(c, c.box.connect_language_server(c.all<api::LanguageServerOrder>()));
       }},
  };
}

Operations of_commands() {
  return {
      {"exec", [](Call& c) { c.give(c.box.exec(c.all<api::Command>())); }},
      {"execStream", exec_stream},
      {"startProcess", plain(routes::kStartProcess)},
      {"listProcesses",
       [](Call& c) {
         c.give(c.box.call(routes::kListProcesses, c.all<api::ProcessFilter>()).processes);
       }},
      {"getProcess", plain(routes::kGetProcess)},
      {"removeProcess", plain(routes::kRemoveProcess)},
      {"signalProcess", plain(routes::kSignalProcess)},
      {"readLog", plain(routes::kReadLog)},
      {"attachProcess",
       [](Call& c) {
         c.give(c.box.attach(c.all<api::Attachment>(), into(c.data), into(c.error_data)));
       }},
      {"writeInput", [](Call& c) { c.give(c.box.write_input(c.all<api::InputOrder>(), c.input)); }},
      {"openTerminal", plain(routes::kOpenTerminal)},
      {"joinTerminal", join_terminal},
      {"resizeTerminal", plain(routes::kResizeTerminal)},
      {"openSession", plain(routes::kOpenSession)},
      {"removeSession", plain(routes::kRemoveSession)},
      {"execInSession", plain(routes::kExecInSession)},
  };
}

Operations of_files() {
  return {
      {"readFile", [](Call& c) { c.data = c.box.read_file(c.all<api::FileRange>()); }},
      {"writeFile", [](Call& c) { c.give(c.box.write_file(c.all<api::NewFile>(), c.input)); }},
      {"removeFile", plain(routes::kRemoveFile)},
      {"statFile", plain(routes::kStat)},
      {"listFiles", [](Call& c) { c.give(c.box.list_files(c.all<api::ListQuery>())); }},
      {"makeFolder", plain(routes::kMakeFolder)},
      {"moveFile", plain(routes::kMove)},
      {"pullTree", pull_tree},
      {"pushTree", push_tree},
      {"pullFolder", [](Call& c) { c.box.pull_folder(c.all<api::Place>(), c.arg("local")); }},
      {"pushFolder", [](Call& c) { c.box.push_folder(c.arg("local"), c.all<api::Place>()); }},
      {"measureTree", plain(routes::kMeasureTree)},
      {"searchFiles", plain(routes::kSearch)},
      {"replaceInFiles", plain(routes::kReplace)},
      {"watchFiles", watch},
      {"gitClone", plain(routes::kGitClone)},
      {"gitStatus", plain(routes::kGitStatus)},
      {"gitDiff", plain(routes::kGitDiff)},
      {"gitAdd", plain(routes::kGitAdd)},
      {"gitCommit", plain(routes::kGitCommit)},
      {"gitListBranches", plain(routes::kGitBranches)},
      {"gitCreateBranch", plain(routes::kGitCreateBranch)},
      {"gitDeleteBranch", plain(routes::kGitDeleteBranch)},
      {"gitCheckout", plain(routes::kGitCheckout)},
      {"gitPull", plain(routes::kGitPull)},
      {"gitPush", plain(routes::kGitPush)},
  };
}

void stop_after(const std::stop_token& finished, std::optional<double> seconds,
                const std::stop_source& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  if (seconds && !std::condition_variable_any().wait_for(lock, finished, Seconds(*seconds), [&] {
        return finished.stop_requested();
      })) {
    stop.request_stop();
  }
}

Object perform(const Operations& operations, const Client& client, const Object& request) {
  const std::stop_source stop;
  const std::jthread canceller(stop_after, member<std::optional<double>>(request, "cancel_after"),
                               stop);
  Call call{.request = request, .client = client.with_stop(stop.get_token()), .stop = stop};
  if (const auto timeout = member<std::optional<double>>(request, "timeout")) {
    call.client = call.client.with_timeout(Seconds(*timeout));
    call.box = call.box.with_timeout(Seconds(*timeout));
  }

  operations.at(member<std::string>(request, "op"))(call);
  return {{"result", call.result.value_or(RawJson())},
          {"data", {encode(to_base64(call.data))}},
          {"error_data", {encode(to_base64(call.error_data))}}};
}

void serve() {
  Operations operations;
  for (const auto group :
       {of_the_node, of_the_service, of_images, of_a_sandbox, of_commands, of_files}) {
    operations.merge(group());
  }

  std::optional<Client> client;
  for (std::string line; std::getline(std::cin, line);) {
    try {
      print(perform(operations, client ? *client : client.emplace(), decode<Object>(line)));
    } catch (const NodeError& error) {
      print({{"error", {encode(error.failure())}}});
    } catch (const Error& error) {
      const api::Failure failure{.code = concat(name_of(error.code())), .message = error.what()};
      print({{"error", {encode(failure)}}});
    }
  }
}

}  // namespace
}  // namespace cloche

int main() {  // NOLINT(bugprone-exception-escape): the scenario then fails, with the cause.
  std::ios::sync_with_stdio(false);
  cloche::serve();
}
