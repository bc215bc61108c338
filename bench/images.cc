// The suite `image`: importing an image, whose one gzip layer holds the files of `base`.
#include <unistd.h>

#include "bench/scenarios.h"
#include "bench/scratch.h"
#include "bench/spawn.h"
#include "bench/test_node.h"
#include "libs/crypto/crypto.h"
#include "libs/oci/image.h"
#include "libs/oci/reference.h"

namespace cloche::bench {
namespace {

constexpr const char* kImageName = "cloche-bench";
constexpr int kMostRounds = 5;

// With a smaller --size, the layer holds only /usr/bin.
constexpr std::int64_t kWholeImageMebibytes = 256;

std::string program(const char* name) {
  return find_program(name).value_or(name);
}

// Returns its diff id.
std::string make_layer(const Path& tree, const char* part, const Path& layer) {
  spawn_and_wait({program("tar"), "-cf", layer, "--owner=0", "--group=0", "-C", tree, part});
  std::string diff_id = sha256_of_file(layer);
  spawn_and_wait({program("gzip"), layer});
  return diff_id;
}

// Each time it is another image, with the same layer.
void write_documents(const Path& bundle, const std::string& diff_id) {
  replace_file(bundle / "config.json",
               concat(R"({"architecture": "amd64", "os": "linux", "author": ")", random_name(),
                      R"(", "rootfs": {"diff_ids": ["sha256:)", diff_id, R"("]}})"));
  replace_file(bundle / "manifest.json",
               R"([{"Config": "config.json", "Layers": ["layer.tar.gz"]}])");
}

// As `cloche image import` does it.
void import_image(Client& client, const Path& folder) {
  const oci::Bundle bundle(folder);
  const oci::Image image = oci::find_image(bundle, "");
  try {
    client.import_image({.source = concat(oci::kDigestPrefix, image.digest), .name = kImageName});
  } catch (const NodeError&) {
    client.load_image(kImageName, [&](const Sink& sink) { bundle.pack(image.members, sink); });
  }
}

}  // namespace

void measure_images(const std::string& backend, Plan plan, Report& report) {
  TestNode node(backend, R"({"keep_warm": false})");
  Client client(node.address());
  const std::string base = decode<api::Sandbox>(node.create()).image_digest.value_or("");
  const Path tree = default_cache_dir() / "images/v1" / oci::hex_of(base).value() / "rootfs";

  const Scratch scratch;
  const Path bundle = scratch / "bundle";
  make_private_dirs(bundle);
  const std::string diff_id = make_layer(
      tree, plan.mebibytes < kWholeImageMebibytes ? "usr/bin" : ".", bundle / "layer.tar");

  Series tar{.name = "tar -xzf"};
  Series first{.name = "image import"};
  Series again{.name = "the same import again"};
  repeat(std::min(plan.rounds, kMostRounds), [&] {
    // Neither is to pay for writing out what the other has left.
    const Path unpacked = scratch / random_name();
    make_private_dirs(unpacked);
    ::sync();
    tar.time([&] {
      spawn_and_wait(
          {program("tar"), "-I", program("gzip"), "-xf", bundle / "layer.tar.gz", "-C", unpacked});
    });

    write_documents(bundle, diff_id);
    ::sync();
    first.time([&] { import_image(client, bundle); });
    again.time([&] { import_image(client, bundle); });
    client.remove_image(kImageName);
  });

  report.results.push_back(compare(backend, first, &tar, 2));
  report.results.push_back(compare(backend, again, &first, std::nullopt));
}

}  // namespace cloche::bench
