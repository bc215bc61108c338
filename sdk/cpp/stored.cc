// The client's calls for forks, checkpoints, templates and volumes.
#include "cloche/client.h"
#include "libs/http/target.h"

namespace cloche {

api::Fork Client::fork(std::string_view id, const api::ForkSpec& spec) {
  return read<api::Fork>(send("POST", sandbox_target(id, "/fork"), encode(spec)));
}

api::Sandbox Client::hibernate(std::string_view id) {
  return read<api::Sandbox>(send("POST", sandbox_target(id, "/hibernate")));
}

api::Checkpoint Client::create_checkpoint(std::string_view id, const api::CheckpointSpec& spec) {
  return read<api::Checkpoint>(send("POST", sandbox_target(id, "/checkpoints"), encode(spec)));
}

api::Checkpoint Client::get_checkpoint(std::string_view name) {
  return read<api::Checkpoint>(send("GET", named_target("checkpoints", name)));
}

std::vector<api::Checkpoint> Client::checkpoints(const std::optional<std::string>& sandbox_id,
                                                 const Labels& labels) {
  const std::string of_one = sandbox_id ? "sandbox_id=" + http::percent_encode(*sandbox_id) : "";
  return read<api::Checkpoints>(send("GET", selecting("checkpoints", labels) + of_one)).checkpoints;
}

void Client::remove_checkpoint(std::string_view name) {
  send("DELETE", named_target("checkpoints", name));
}

api::Checkpoint Client::create_template(std::string_view id, const api::TemplateSpec& spec) {
  return read<api::Checkpoint>(send("POST", sandbox_target(id, "/templates"), encode(spec)));
}

api::Checkpoint Client::get_template(std::string_view name) {
  return read<api::Checkpoint>(send("GET", named_target("templates", name)));
}

std::vector<api::Checkpoint> Client::templates() {
  return read<api::Templates>(send("GET", "/v1/templates")).templates;
}

void Client::remove_template(std::string_view name) {
  send("DELETE", named_target("templates", name));
}

api::Volume Client::create_volume(const api::VolumeSpec& spec) {
  return read<api::Volume>(send("POST", "/v1/volumes", encode(spec)));
}

api::Volume Client::get_volume(std::string_view name) {
  return read<api::Volume>(send("GET", named_target("volumes", name)));
}

std::vector<api::Volume> Client::volumes() {
  auto all = read<api::Volumes>(send("GET", "/v1/volumes"));
  check_whole(all.incomplete);
  return std::move(all.volumes);
}

void Client::remove_volume(std::string_view name) {
  send("DELETE", named_target("volumes", name));
}

}  // namespace cloche
