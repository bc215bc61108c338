// The client's calls for images.
#include "cloche/client.h"
#include "libs/http/target.h"
#include "sdk/cpp/connections.h"

namespace cloche {

std::vector<api::ImageInfo> Client::images() {
  return read<api::ImageList>(send("GET", "/v1/images")).images;
}

api::ImageInfo Client::get_image(std::string_view name) {
  return read<api::ImageInfo>(send("GET", named_target("images", name)));
}

api::ImageInfo Client::import_image(const api::ImageImport& source) {
  return read<api::ImageInfo>(send("POST", "/v1/images", encode(source)));
}

api::ImageInfo Client::load_image(std::string_view name, const Producer& archive,
                                  std::string_view tag, Replay replay) {
  const std::string target =
      named_target("images", name) + (tag.empty() ? "" : "?tag=" + http::percent_encode(tag));
  std::string reply;
  connections_->use(options_, Repeat::kUnsafe, [&](ClientConnection& connection) {
    reply = connection.upload("PUT", target, archive, replay);
  });
  return read<api::ImageInfo>(reply);
}

api::ImageInfo Client::create_image(std::string_view id, const api::ImageSpec& spec) {
  return read<api::ImageInfo>(send("POST", sandbox_target(id, "/images"), encode(spec)));
}

void Client::remove_image(std::string_view name) {
  send("DELETE", named_target("images", name));
}

api::PrunedImages Client::prune_images() {
  return read<api::PrunedImages>(send("DELETE", "/v1/images?unnamed=true"));
}

}  // namespace cloche
