#include "plugins/images/local/meanings.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "cloche/clock.h"
#include "plugins/images/local/layout.h"

namespace cloche::images {
namespace {

namespace fs = std::filesystem;
using api::ImageOrigin;

}  // namespace

std::optional<Meaning> Meanings::find(const std::string& name) const {
  if (auto digest = oci::hex_of(name)) {
    return Meaning{.name = name, .origin = ImageOrigin::kUnnamed, .digest = std::move(digest)};
  }
  const std::optional<oci::Reference> reference = oci::Reference::parse(name);
  if (!reference) {
    return std::nullopt;
  }

  if (auto digest = reference->is_plain() ? named_.find(name) : std::nullopt) {
    return Meaning{.name = name, .origin = ImageOrigin::kNamed, .digest = std::move(digest)};
  }
  if (recipes_->has(name)) {
    return Meaning{.name = name, .origin = ImageOrigin::kRecipe, .digest = recipes_->find(name)};
  }
  if (auto digest = named_.find(reference->in_full())) {
    return Meaning{reference->in_full(), ImageOrigin::kNamed, std::move(digest)};
  }
  if (const auto admitted = registries_->admit(*reference)) {
    const std::string whole = admitted->in_full();
    const std::optional<std::string> digest = named_.find(whole);
    return digest ? Meaning{whole, ImageOrigin::kNamed, digest}
                  : Meaning{whole, ImageOrigin::kPulled, pulled_.find(whole)};
  }
  return std::nullopt;
}

Meaning Meanings::require(const std::string& name, Code code) const {
  if (std::optional<Meaning> meaning = find(name)) {
    return std::move(*meaning);
  }

  std::vector<std::string> known;
  std::ranges::transform(all(), std::back_inserter(known), &Meaning::name);
  const std::optional<oci::Reference> reference = oci::Reference::parse(name);
  const bool is_remote = reference && !reference->is_plain() && code != Code::kNotFound;
  throw Error(code, concat("there is no image ", quote(name), "; ",
                           is_remote ? "its registry is not among plugins.images.registries, so "
                                       "add it there, or run `cloche image import` first"
                                     : suggest(name, known)));
}

Meaning Meanings::require_listed(const std::string& name) const {
  if (auto digest = oci::Reference::parse(name) ? pulled_.find(name) : std::nullopt;
      digest && !named_.find(name)) {
    return {.name = name, .origin = ImageOrigin::kPulled, .digest = std::move(digest)};
  }

  Meaning meaning = require(name, Code::kNotFound);
  const bool is_listed =
      meaning.origin == ImageOrigin::kNamed || meaning.origin == ImageOrigin::kRecipe;
  if (!is_listed && !is_there(meaning)) {
    throw Error(Code::kNotFound, "there is no image " + quote(name));
  }
  return meaning;
}

bool Meanings::is_there(const Meaning& meaning) const {
  return meaning.digest && fs::exists(store_->folder_of(*meaning.digest));
}

std::vector<Meaning> Meanings::all() const {
  std::map<std::string, Meaning> by_name;
  for (const std::string& name : pulled_.all()) {
    if (const Meaning pulled{name, ImageOrigin::kPulled, pulled_.find(name)}; is_there(pulled)) {
      by_name[name] = pulled;
    }
  }
  for (const std::string& name : recipes_->names()) {
    by_name[name] = {name, ImageOrigin::kRecipe, recipes_->find(name)};
  }
  for (const std::string& name : named_.all()) {
    by_name[name] = {name, ImageOrigin::kNamed, named_.find(name)};
  }

  std::vector<Meaning> sorted;
  sorted.reserve(by_name.size());
  for (auto& [name, meaning] : by_name) {
    sorted.push_back(std::move(meaning));
  }
  return sorted;
}

std::set<std::string> Meanings::unnamed() const {
  const std::vector<std::string> stored = store_->digests();
  std::set<std::string> digests(stored.begin(), stored.end());
  for (const Meaning& meaning : all()) {
    digests.erase(meaning.digest.value_or(""));
  }
  return digests;
}

api::ImageInfo Meanings::describe(const Meaning& meaning) const {
  api::ImageInfo info{.origin = meaning.origin};
  if (meaning.origin != ImageOrigin::kUnnamed) {
    info.name = meaning.name;
  }

  const Path folder = store_->folder_of(meaning.digest.value_or("none"));
  const std::optional<std::string> config = try_read_file(folder / kConfig);
  if (struct stat packed{}; config && ::stat((folder / kErofs).c_str(), &packed) == 0) {
    info.digest = with_prefix(folder.filename());
    info.size_bytes = packed.st_size;
    info.created_at = rfc3339(packed.st_mtime * 1000);
    info.config = decode<api::ImageConfig>(*config);
  }
  return info;
}

api::ImageInfo Meanings::give_name(const std::string& name, const Held& image) const {
  named_.set(name, image.digest);
  api::ImageInfo info = describe({name, ImageOrigin::kNamed, image.digest});
  info.reused = !image.is_new;
  return info;
}

void Meanings::note_pulled(const std::string& name, const Held& image) const {
  pulled_.set(name, image.digest);
}

void Meanings::forget(const Meaning& meaning) const {
  if (meaning.origin == ImageOrigin::kRecipe) {
    recipes_->forget(meaning.name);
  } else if (meaning.origin != ImageOrigin::kUnnamed) {
    (meaning.origin == ImageOrigin::kNamed ? named_ : pulled_).erase(meaning.name);
  }
}

std::string with_prefix(const std::string& hex) {
  return concat(oci::kDigestPrefix, hex);
}

}  // namespace cloche::images
