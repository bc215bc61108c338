#include "libs/oci/image.h"

#include <algorithm>

#include "libs/crypto/crypto.h"
#include "libs/oci/formats.schema.h"
#include "libs/oci/reference.h"

namespace cloche::oci {
namespace {

constexpr std::string_view kPlatform = "linux/amd64";
constexpr const char* kIndexFile = "index.json";
constexpr const char* kManifestFile = "manifest.json";
constexpr int kMaxIndexDepth = 4;
constexpr std::size_t kMaxLayers = 256;

template <class Document>
Document parse(std::string_view text, std::string_view what) {
  try {
    return decode<Document>(text);
  } catch (const Error& error) {
    refuse("the image's ", what, " is malformed: ", error.what());
  }
}

std::string require_hex(std::string_view digest) {
  const std::optional<std::string> hex = hex_of(digest);
  if (!hex) {
    refuse("the image has the digest ", quote(digest), ", which is not one of SHA-256");
  }
  return *hex;
}

[[noreturn]] void refuse_platform(const std::vector<std::string>& platforms) {
  refuse("the image is for another architecture or system: it is for ",
         printable(join(platforms, ", ")), ", and this node runs ", kPlatform);
}

std::vector<std::string> names_of(const Descriptor& descriptor) {
  std::vector<std::string> names;
  for (const char* key : {"io.containerd.image.name", "org.opencontainers.image.ref.name"}) {
    if (const auto found = descriptor.annotations.find(key);
        found != descriptor.annotations.end()) {
      names.push_back(found->second);
    }
  }
  return names;
}

std::vector<std::string> names_of(const SavedImage& saved) {
  return saved.repo_tags;
}

// Leaves those that have the tag. Without one, they must all have the same names.
template <class Entry>
void select(std::vector<Entry>& entries, const std::string& tag) {
  std::vector<std::string> known;
  std::set<std::vector<std::string>> distinct;
  for (const Entry& entry : entries) {
    std::ranges::copy(names_of(entry), std::back_inserter(known));
    distinct.insert(names_of(entry));
  }

  const auto has_tag = [&tag](const std::string& name) {
    return name == tag || name.ends_with(":" + tag) || name.ends_with("/" + tag);
  };
  std::erase_if(entries, [&](const Entry& entry) {
    return !tag.empty() && std::ranges::none_of(names_of(entry), has_tag);
  });

  const std::string choices = known.empty() ? "none has a tag" : printable(join(known, ", "));
  if (tag.empty() && distinct.size() > 1) {
    refuse("there are several images in it, so choose one by its tag: ", choices);
  }
  if (entries.empty()) {
    refuse("there is no image in it", tag.empty() ? "" : concat(" tagged ", quote(tag)), "; ",
           known.empty() ? "" : "it has ", choices);
  }
}

Descriptor for_this_platform(const std::vector<Descriptor>& descriptors) {
  std::vector<std::string> others;
  for (const Descriptor& one : descriptors) {
    const std::string platform =
        one.platform ? concat(one.platform->os, "/", one.platform->architecture) : "";
    if (platform.empty() || platform == kPlatform) {
      return one;
    }
    others.push_back(platform);
  }
  refuse_platform(others);
}

class Search {
 public:
  explicit Search(const Bundle& bundle) : bundle_(&bundle) {}

  // Newer Dockers write both files, and only their own says which platform was saved.
  Image run(const std::string& tag) {
    if (bundle_->has(kManifestFile)) {
      const std::string text = read(kManifestFile, std::nullopt);
      return trim(text).starts_with('[')
                 ? from_docker(parse<std::vector<SavedImage>>(text, kManifestFile), tag)
                 : from_manifest(parse<Manifest>(text, kManifestFile), "");
    }
    if (!bundle_->has(kIndexFile)) {
      refuse("it is neither an OCI layout nor an archive of `docker save`: it has no ", kIndexFile,
             " or ", kManifestFile);
    }
    return from_index(parse<Manifest>(read(kIndexFile, std::nullopt), kIndexFile), tag);
  }

 private:
  static constexpr const char* kBlobs = "blobs/sha256/";

  Image from_docker(std::vector<SavedImage> entries, const std::string& tag) {
    select(entries, tag);
    const SavedImage& saved = entries.front();

    std::vector<Layer> layers;
    layers.reserve(saved.layers.size());
    for (const std::string& member : saved.layers) {
      layers.push_back(
          {.member = member,
           .digest = member.starts_with(kBlobs) ? named_digest(member) : std::nullopt});
    }
    Image image = assemble(read(saved.config, named_digest(saved.config)), layers);
    if (!saved.repo_tags.empty()) {
      image.name = saved.repo_tags.front();
    }
    return image;
  }

  Image from_index(Manifest manifest, const std::string& tag) {
    select(manifest.manifests, tag);
    const std::vector<std::string> names = names_of(manifest.manifests.front());

    for (int depth = 0; depth < kMaxIndexDepth && !manifest.manifests.empty(); ++depth) {
      const std::string hex = require_hex(for_this_platform(manifest.manifests).digest);
      manifest = parse<Manifest>(read(kBlobs + hex, hex), "manifest");
    }
    if (!manifest.manifests.empty()) {
      refuse("the image's indexes nest more than ", kMaxIndexDepth, " deep");
    }

    // A bare tag, such as `latest`, would be no name for it.
    Image image = from_manifest(manifest, kBlobs);
    if (!names.empty() && names.front().find_first_of(":/") != std::string::npos) {
      image.name = names.front();
    }
    return image;
  }

  Image from_manifest(const Manifest& manifest, const std::string& folder) {
    if (!manifest.config) {
      refuse("the image's manifest names no configuration");
    }

    std::vector<Layer> layers;
    for (const Descriptor& layer : manifest.layers) {
      if (layer.media_type.ends_with("+encrypted")) {
        refuse("the image has encrypted layers");
      }
      const std::string hex = require_hex(layer.digest);
      layers.push_back({.member = folder + hex, .digest = hex});
    }
    const std::string hex = require_hex(manifest.config->digest);
    return assemble(read(folder + hex, hex), layers);
  }

  Image assemble(const std::string& configuration, std::vector<Layer> layers) {
    Image image = read_configuration(configuration);
    if (layers.size() != image.layers.size()) {
      refuse("the image has ", layers.size(), " layers by its manifest, and ", image.layers.size(),
             " by its configuration");
    }

    for (std::size_t index = 0; index < layers.size(); ++index) {
      if (!bundle_->has(layers[index].member)) {
        refuse("the image lacks its layer ", index + 1, ", ", printable(layers[index].member));
      }
      layers[index].diff_id = image.layers[index].diff_id;
      members_.insert(layers[index].member);
    }
    image.layers = std::move(layers);
    image.members = members_;
    return image;
  }

  static std::optional<std::string> named_digest(const Path& member) {
    return hex_of(concat(kDigestPrefix, member.stem()));
  }

  std::string read(const std::string& member, const std::optional<std::string>& digest) {
    std::string text = bundle_->read_document(member);
    if (digest && sha256(text) != *digest) {
      refuse("the image's file ", printable(member), " has the wrong digest: it is ", kDigestPrefix,
             sha256(text));
    }
    members_.insert(member);
    return text;
  }

  const Bundle* bundle_;
  std::set<std::string> members_;
};

}  // namespace

Image find_image(const Bundle& bundle, const std::string& tag) {
  return Search(bundle).run(tag);
}

Image read_configuration(const std::string& text) {
  const auto configuration = parse<Configuration>(text, "configuration");
  if (const std::string platform = concat(configuration.os, "/", configuration.architecture);
      platform != kPlatform) {
    refuse_platform({platform});
  }
  if (configuration.rootfs.diff_ids.size() > kMaxLayers) {
    refuse("the image has more than ", kMaxLayers, " layers");
  }

  const RunConfig& run = configuration.config;
  Image image{.digest = sha256(text), .config = {.user = run.user}};
  if (!run.working_dir.empty()) {
    image.config.workdir = "/" / Path(run.working_dir);
  }
  for (const std::string& pair : run.env) {
    if (const std::size_t equals = pair.find('='); equals != 0 && equals != std::string::npos) {
      image.config.env[pair.substr(0, equals)] = pair.substr(equals + 1);
    }
  }
  for (const std::string& diff_id : configuration.rootfs.diff_ids) {
    image.layers.push_back({.diff_id = require_hex(diff_id)});
  }
  return image;
}

}  // namespace cloche::oci
