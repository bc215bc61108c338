// One sandbox, which is deleted with the object that made it.
//
//   cloche::Sandbox box = cloche::Sandbox::create({.backend = "microvm"});
//   std::cout << box.exec({.argv = {"python3", "-c", "print(6*7)"}}).output;
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cloche/client.h"
#include "cloche/files.h"

namespace cloche {

class Sandbox {
 public:
  static Sandbox create(const api::SandboxSpec& spec = {}) { return create(Client(), spec); }
  static Sandbox create(Client client, const api::SandboxSpec& spec);

  // Either gives one that exists, and that is not deleted with this object.
  static Sandbox open(Client client, std::string_view id);
  Sandbox(Client client, api::Sandbox record)
      : Sandbox(std::move(client), std::move(record), false) {}

  Sandbox(Sandbox&& other) noexcept;
  Sandbox& operator=(Sandbox&& other) noexcept;
  ~Sandbox();

  // Lets the sandbox outlive this object, until its lease ends.
  void keep() { is_owner_ = false; }

  // Deletes it now. Unlike the destructor, this tells of a failure.
  void remove();

  [[nodiscard]] const std::string& id() const { return record_.id; }

  // As the node last gave it to this object.
  [[nodiscard]] const api::Sandbox& record() const { return record_; }
  const api::Sandbox& refresh() { return note(client_.get(id())); }

  // Views of the same sandbox whose calls have other limits. They do not delete it.
  [[nodiscard]] Sandbox with_timeout(std::chrono::duration<double> timeout) const;
  [[nodiscard]] Sandbox with_stop(std::stop_token stop) const;

  Client& client() { return client_; }

  // Both return for every outcome of the command.
  api::CommandResult exec(const api::Command& command) { return client_.exec(id(), command); }
  api::CommandResult exec(const api::Command& command, const CommandStreams& streams) {
    return client_.exec(id(), command, streams);
  }

  ToolReply<python::CellResult> run_python_cell(std::string code,
                                                const PythonOptions& options = {}) {
    return client_.run_python_cell(id(), std::move(code), options);
  }

  // Any of cloche/routes.h that takes and gives JSON: processes, terminals, sessions, search, git
  // and more.
  template <class Arguments, class Reply>
  Reply call(const Client::Route<Arguments, Reply>& route, const Arguments& arguments = {}) {
    return client_.call(id(), route, arguments);
  }

  // For a process or a terminal. Returns its record at the end of the log.
  api::Process attach(const api::Attachment& attachment, const Sink& on_output,
                      const Sink& on_error_output = nullptr);
  api::InputPosition write_input(const api::InputOrder& order, std::string_view bytes);

  // For a file too large to hold, use `download` and `upload` of the client.
  std::string read_file(const api::FileRange& range);
  api::Transferred write_file(const api::NewFile& file, std::string_view content);

  // Every page.
  std::vector<api::FileInfo> list_files(api::ListQuery query = {});

  // Each merges one folder into the other, whole or not at all. A pull writes nothing outside `to`.
  api::TreeSize push_folder(const Path& from, const api::Place& to);
  api::TreeSize pull_folder(const api::Place& from, const Path& to);

  // Goes on until `take` returns false. The first event is kReady.
  void watch(const api::Watch& watch, const std::function<bool(const api::WatchEvent&)>& take);

  Stream connect_port(std::int64_t port);
  Stream connect_language_server(const api::LanguageServerOrder& order);
  api::Preview create_preview(const api::PreviewSpec& spec) {
    return client_.create_preview(id(), spec);
  }

  api::EgressStatus egress() { return client_.egress(id()); }
  api::EgressStatus set_egress(const api::Egress& rules) { return client_.set_egress(id(), rules); }

  void set_lease(double ttl_seconds) { note(client_.set_lease(id(), ttl_seconds)); }
  void hibernate() { note(client_.hibernate(id())); }

  // Each child is deleted with its object.
  std::vector<Sandbox> fork(const api::ForkSpec& spec = {});

  api::Checkpoint create_checkpoint(const api::CheckpointSpec& spec = {}) {
    return client_.create_checkpoint(id(), spec);
  }
  api::Checkpoint create_template(const api::TemplateSpec& spec) {
    return client_.create_template(id(), spec);
  }
  api::ImageInfo create_image(const api::ImageSpec& spec) {
    return client_.create_image(id(), spec);
  }

 private:
  Sandbox(Client client, api::Sandbox record, bool is_owner)
      : client_(std::move(client)), record_(std::move(record)), is_owner_(is_owner) {}

  const api::Sandbox& note(api::Sandbox record);
  void give_up() noexcept;

  Client client_;
  api::Sandbox record_;
  bool is_owner_;
};

}  // namespace cloche
