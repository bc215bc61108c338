// The client's calls for forks, checkpoints, templates and volumes.
#include "cloche/client.h"
#include "libs/http/target.h"
#include "sdk/cpp/connection.h"

namespace cloche {
namespace {

std::string named(std::string_view kind, std::string_view name) {
  return concat("/v1/", kind, "/", http::percent_encode(name));
}

}  // namespace

api::Fork Client::fork(std::string_view id, const api::ForkSpec& spec) {
  return decode<api::Fork>(connection_->request("POST", sandbox_target(id, "/fork"), encode(spec)));
}

api::Sandbox Client::hibernate(std::string_view id) {
  return decode<api::Sandbox>(connection_->request("POST", sandbox_target(id, "/hibernate")));
}

api::Checkpoint Client::create_checkpoint(std::string_view id, const api::CheckpointSpec& spec) {
  return decode<api::Checkpoint>(
      connection_->request("POST", sandbox_target(id, "/checkpoints"), encode(spec)));
}

std::vector<api::Checkpoint> Client::checkpoints(const std::optional<std::string>& sandbox_id) {
  const std::string query = sandbox_id ? "?sandbox_id=" + http::percent_encode(*sandbox_id) : "";
  return decode<api::Checkpoints>(connection_->request("GET", "/v1/checkpoints" + query))
      .checkpoints;
}

void Client::remove_checkpoint(std::string_view name) {
  connection_->request("DELETE", named("checkpoints", name));
}

api::Checkpoint Client::create_template(std::string_view id, const api::TemplateSpec& spec) {
  return decode<api::Checkpoint>(
      connection_->request("POST", sandbox_target(id, "/templates"), encode(spec)));
}

std::vector<api::Checkpoint> Client::templates() {
  return decode<api::Templates>(connection_->request("GET", "/v1/templates")).templates;
}

void Client::remove_template(std::string_view name) {
  connection_->request("DELETE", named("templates", name));
}

api::Volume Client::create_volume(const api::VolumeSpec& spec) {
  return decode<api::Volume>(connection_->request("POST", "/v1/volumes", encode(spec)));
}

std::vector<api::Volume> Client::volumes() {
  return decode<api::Volumes>(connection_->request("GET", "/v1/volumes")).volumes;
}

void Client::remove_volume(std::string_view name) {
  connection_->request("DELETE", named("volumes", name));
}

}  // namespace cloche
