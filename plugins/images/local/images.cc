// The `images` plugin: images in the cache folder, built from the shipped recipes on first use.
//
//   images/v1/DIGEST/               rootfs/, rootfs.erofs and config.json
//   images/v1/names/NAME            a link to an image, made by the operator
//   images/v1/built/NAME-RECIPE     a link to what a recipe made; a changed recipe builds anew
#include "cloche/api/images.h"

#include <unistd.h>

#include <array>
#include <set>

#include "cloche/api/doctor.h"
#include "cloche/cache.h"
#include "cloche/plugin.h"
#include "cloche/program.h"
#include "libs/crypto/crypto.h"
#include "plugins/images/local/keepsakes.h"

namespace cloche {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDigestPrefix = "sha256:";

bool is_valid_name(std::string_view name) {
  return !name.empty() && !name.starts_with('.') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") ==
             std::string_view::npos;
}

// The name of an image's folder, if the text is a digest.
std::optional<std::string> folder_name(std::string_view digest) {
  const std::string_view name = digest.substr(std::min(digest.size(), kDigestPrefix.size()));
  const bool valid = digest.starts_with(kDigestPrefix) && is_valid_name(name) &&
                     name.find('.') == std::string_view::npos && name != "built" && name != "names";
  return valid ? std::optional<std::string>(name) : std::nullopt;
}

std::string digest_of_recipe(const Path& folder) {
  std::set<std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) {
      files.insert(concat(entry.path().lexically_relative(folder), " ", sha256(read_file(entry))));
    }
  }
  return sha256(encode(std::vector(files.begin(), files.end()))).substr(0, 16);
}

// The digest that a link names.
std::optional<std::string> follow(const std::string& link) {
  std::array<char, 256> buffer{};
  const ssize_t size = ::readlink(link.c_str(), buffer.data(), buffer.size());
  if (size < 0) {
    return std::nullopt;
  }
  const std::string_view target(buffer.data(), size);
  return std::string(target.substr(target.rfind('/') + 1));
}

class Images : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::images::kInterface, api::doctor::kInterface);

  explicit Images(const api::Setup& setup)
      : root_(Path(setup.cache_dir) / "images/v1"),
        recipes_(Path(setup.support_dir) / "images"),
        keepsakes_(setup.data_dir) {
    for (const fs::directory_entry& recipe : fs::directory_iterator(recipes_)) {
      const std::string name = recipe.path().filename();
      built_links_[name] = root_ / "built" / concat(name, "-", digest_of_recipe(recipe));
    }

    serve(api::images::kResolve, &Images::resolve);
    serve(api::images::kCurrent, &Images::current);
    serve(api::images::kNamed, &Images::named);
    serve(api::images::kKeep, &Images::keep);
    serve(api::images::kKeepOnly, &Images::keep_only);
    serve(api::doctor::kExamine, &Images::examine);
  }

 private:
  Task<api::Image> resolve(api::ImageName image) {
    if (!exists(image.name) && built_links_.contains(image.name)) {
      co_await builds_.join(image.name, build(image.name));
    }
    if (const auto name = folder_name(image.name); name && !exists(image.name)) {
      co_await builds_.join(image.name, keepsakes_.restore(root_ / *name));
    }
    if (!exists(image.name)) {
      throw Error(Code::kImageUnavailable, concat("there is no image ", quote(image.name), "; ",
                                                  suggest(image.name, known_names())));
    }

    const std::string digest = look_up(image.name).value();
    const Path folder = root_ / digest;
    note_use(folder);
    co_return api::Image{
        .digest = concat(kDigestPrefix, digest),
        .tree = folder / kTree,
        .erofs = folder / kErofs,
        .config = decode<api::ImageConfig>(read_file(folder / kConfig)),
    };
  }

  Task<api::ImageDigest> current(api::ImageName image) {
    api::ImageDigest current;
    if (const auto digest = look_up(image.name)) {
      current.digest = concat(kDigestPrefix, *digest);
    }
    co_return current;
  }

  Task<api::ImageDigests> named(api::Empty /*nothing*/) {
    api::ImageDigests all;
    for (const std::string& name : known_names()) {
      if (const auto digest = look_up(name)) {
        all.digests.push_back(concat(kDigestPrefix, *digest));
      }
    }
    co_return all;
  }

  Task<> keep(api::ImageDigests images) {
    for (const std::string& digest : images.digests) {
      const Path folder = root_ / folder_name(digest).value();
      co_await builds_.join("keep " + digest, keepsakes_.keep(folder));
    }
  }

  Task<> keep_only(api::ImageDigests images) {
    std::set<std::string> names;
    for (const std::string& digest : images.digests) {
      names.insert(folder_name(digest).value_or(""));
    }
    return keepsakes_.keep_only(names);
  }

  Task<api::Findings> examine(api::Empty /*nothing*/) {
    api::Findings report;
    for (const std::string& name : known_names()) {
      report.findings.push_back(
          {.subject = "image " + name,
           .detail = exists(name)
                         ? "ready"
                         : "it will be built on first use, which needs the package mirrors"});
    }
    co_return report;
  }

  [[nodiscard]] std::optional<std::string> look_up(const std::string& name) const {
    if (!is_valid_name(name)) {
      return folder_name(name);
    }
    if (auto digest = follow(concat(root_, "/names/", name))) {
      return digest;
    }
    const auto built = built_links_.find(name);
    return built == built_links_.end() ? std::nullopt : follow(built->second);
  }

  [[nodiscard]] bool exists(const std::string& name) const {
    const auto digest = look_up(name);
    return digest && fs::exists(root_ / *digest);
  }

  [[nodiscard]] std::vector<std::string> known_names() const {
    std::set<std::string> names;
    for (const auto& [name, link] : built_links_) {
      names.insert(name);
    }
    std::error_code none_yet;
    for (const fs::directory_entry& link : fs::directory_iterator(root_ / "names", none_yet)) {
      names.insert(link.path().filename());
    }
    return {names.begin(), names.end()};
  }

  Task<> build(std::string name) {
    const Path link = built_links_.at(name);
    const auto draft = co_await CacheDraft::unless_present(link);
    if (!draft) {
      co_return;
    }

    log(CLOCHE_LOG_NOTICE, "building the image ", quote(name),
        "; this happens once, and takes about a minute");
    const std::vector<std::string> argv{recipes_ / name / "build", draft->folder()};
    try {
      co_await run_program(argv, draft->lock());
    } catch (const Error& error) {
      throw Error(error.code() == Code::kCancelled ? error.code() : Code::kImageUnavailable,
                  concat("cannot build the image ", quote(name), ": ", error.what()));
    }

    std::string digest;
    const auto measure = [&] {
      digest =
          sha256(sha256_of_file(draft->folder() / kErofs) + read_file(draft->folder() / kConfig));
    };
    co_await blocking(measure);

    if (!fs::exists(root_ / digest)) {
      co_await draft->publish(root_ / digest);
    }
    fs::remove(link);
    fs::create_directory_symlink(Path("..") / digest, link);
  }

  Path root_;
  Path recipes_;
  Keepsakes keepsakes_;
  std::map<std::string, std::string> built_links_;  // By recipe name.
  SharedWork builds_{tasks()};
};

}  // namespace
}  // namespace cloche

CLOCHE_PLUGIN(cloche::Images);
