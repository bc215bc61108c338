// The routes of forks, checkpoints, templates, volumes and images.
#include "cloche/api/checkpoints.h"
#include "cloche/api/images.h"
#include "cloche/api/volumes.h"
#include "plugins/transports/http/routes.h"

namespace cloche::http_api {
namespace {

namespace checkpoints = api::checkpoints;
namespace images = api::images;
namespace volumes = api::volumes;

// The body is the call's `spec`.
template <class Call, class Reply>
Task<> make(Request& request, Method<Call, Reply> method) {
  Call message{.caller = request.caller};
  if constexpr (requires { message.id; }) {
    message.id = request.id;
  }
  message.spec = co_await request.read_json<decltype(message.spec)>();
  co_await request.relay(method, message, 201);
}

template <class Call, class Reply>
Route maker(std::string pattern, Method<Call, Reply> method) {
  return {"POST", std::move(pattern), [method](Request& request) { return make(request, method); }};
}

template <class Reply>
Route lister(std::string pattern, Method<api::Caller, Reply> method) {
  return {"GET", std::move(pattern),
          [method](Request& request) { return request.relay(method, request.caller); }};
}

template <class Reply>
Route by_name(std::string_view verb, std::string pattern, Method<api::NamedCall, Reply> method) {
  return {verb, std::move(pattern), [method](Request& request) {
            const api::NamedCall message{.caller = request.caller,
                                         .name = request.variables.at(0).second};
            return request.relay(method, message,
                                 std::is_same_v<Reply, api::Empty> ? http::kNoContent : 200);
          }};
}

Task<> hibernate(Request& request) {
  return request.relay(api::sandboxes::kHibernate, {.caller = request.caller, .id = request.id});
}

Task<> list_checkpoints(Request& request) {
  return request.relay(checkpoints::kList, {.caller = request.caller,
                                            .sandbox_id = request.parameter("sandbox_id"),
                                            .labels = selected_labels(request)});
}

Task<> load_image(Request& request) {
  const api::ImageLoadCall message{.caller = request.caller,
                                   .name = request.variables.at(0).second,
                                   .tag = request.parameter("tag")};
  const auto load = [message](Fds archive) {
    return call_raw("", images::kLoad.interface, images::kLoad.name,
                    {.json = encode(message), .fds = std::move(archive)});
  };
  return relay_upload(request, load, http::Patience::kLimited, 201);
}

Task<> prune_images(Request& request) {
  if (request.parameter("unnamed") != "true") {
    throw Error(Code::kInvalidArgument,
                "only images without a name can go at once; say unnamed=true");
  }
  return request.relay(images::kPrune, request.caller);
}

}  // namespace

std::vector<Route> stored_routes() {
  return {
      maker("/v1/sandboxes/{id}/fork", api::sandboxes::kFork),
      {"POST", "/v1/sandboxes/{id}/hibernate", hibernate},

      maker("/v1/sandboxes/{id}/checkpoints", checkpoints::kCreate),
      {"GET",
       "/v1/checkpoints",
       list_checkpoints,
       {{"sandbox_id"}, {"label", Parameter::Type::kList}}},
      by_name("GET", "/v1/checkpoints/{name}", checkpoints::kGet),
      by_name("DELETE", "/v1/checkpoints/{name}", checkpoints::kRemove),

      maker("/v1/sandboxes/{id}/templates", checkpoints::kCreateTemplate),
      lister("/v1/templates", checkpoints::kListTemplates),
      by_name("GET", "/v1/templates/{name}", checkpoints::kGetTemplate),
      by_name("DELETE", "/v1/templates/{name}", checkpoints::kRemoveTemplate),

      maker("/v1/volumes", volumes::kCreate),
      lister("/v1/volumes", volumes::kList),
      by_name("GET", "/v1/volumes/{name}", volumes::kGet),
      by_name("DELETE", "/v1/volumes/{name}", volumes::kRemove),

      maker("/v1/images", images::kImport),
      maker("/v1/sandboxes/{id}/images", images::kCommit),
      {"PUT", "/v1/images/{name}", load_image, {{"tag"}}},
      lister("/v1/images", images::kList),
      by_name("GET", "/v1/images/{name}", images::kGet),
      by_name("DELETE", "/v1/images/{name}", images::kRemove),
      {"DELETE", "/v1/images", prune_images, {{"unnamed", Parameter::Type::kBoolean, true}}},
  };
}

}  // namespace cloche::http_api
