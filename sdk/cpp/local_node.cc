#include "sdk/cpp/local_node.h"

#include <unistd.h>

#include <csignal>

#include "cloche/claim.h"
#include "cloche/environment.h"
#include "cloche/random.h"

namespace cloche {
namespace {

std::vector<std::string> environment_with_token(const std::string& token) {
  constexpr std::string_view kName = "CLOCHE_TOKEN=";
  std::vector<std::string> env{concat(kName, token)};
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(kName)) {
      env.emplace_back(*entry);
    }
  }
  return env;
}

}  // namespace

std::vector<std::string> NodeCommand::argv(const Path& data_dir) const {
  std::vector<std::string> arguments{support_dir / "cloched", mode, data_dir, encode(overrides)};
  if (plugin_on_trial) {
    arguments[0] = support_dir / "cloche-check";
    arguments[1] = *plugin_on_trial;
  }
  if (config_file) {
    arguments.push_back(*config_file);
  }
  return arguments;
}

LocalNode::LocalNode(NodeCommand command)
    : folder_(default_data_dir() / "private" / random_name()), token_(to_hex(random_bytes(32))) {
  make_private_dirs(folder_.parent_path());
  sweep_unclaimed(folder_.parent_path(), "", remove_tree);
  claim_ = claim_new_folder(folder_);

  auto http = decode<std::map<std::string, RawJson>>(command.overrides["http"].text);
  http.try_emplace("listen", RawJson{.text = encode(concat("unix:", folder_ / "api.sock"))});
  command.overrides["http"].text = encode(http);

  Pipe lifeline = make_pipe();
  Pipe output = make_pipe();
  process_.emplace(
      Program{.argv = command.argv(folder_),
              .fds = {lifeline.reader.get(), output.writer.get(), STDERR_FILENO, claim_.get()},
              .env = environment_with_token(token_)});
  lifeline_ = std::move(lifeline.writer);

  output.writer.close();
  report_ = read_to_end(output.reader.get());
  if (report_.empty()) {
    const int status = stop();
    throw Error(Code::kInternal, status > 128 ? concat("the node was killed by signal ",
                                                       status - 128, " as it started")
                                              : "the node did not start");
  }
}

LocalNode::~LocalNode() {
  stop();
}

NodeAddress LocalNode::address() const {
  for (const api::Endpoint& endpoint : decode<api::Announcement>(report_).endpoints) {
    if (endpoint.protocol == "http") {
      return {.url = endpoint.url, .token = token_};
    }
  }
  throw Error(Code::kUnsupported,
              "this needs the plugin \"http\", which is not running; see `cloche plugins`");
}

int LocalNode::stop() {
  if (!status_) {
    ::kill(pid(), SIGTERM);
    status_ = process_->wait();
    remove_tree(folder_);
  }
  return *status_;
}

}  // namespace cloche
