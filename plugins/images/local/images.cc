// The `images` plugin: the calls that resolve, import, list and remove images.
#include "cloche/api/images.h"

#include <set>

#include "cloche/api/doctor.h"
#include "cloche/cache.h"
#include "cloche/caller.h"
#include "cloche/plugin.h"
#include "plugins/images/local/importer.h"
#include "plugins/images/local/keepsakes.h"
#include "plugins/images/local/layout.h"
#include "plugins/images/local/meanings.h"
#include "plugins/images/local/recipes.h"

namespace cloche::images {
namespace {

using api::ImageOrigin;

constexpr std::string_view kEngineScheme = "docker-daemon:";
constexpr std::string_view kRegistryScheme = "docker://";

// Any caller can start one, and each may take much of the disk.
constexpr std::int64_t kPullsAtOnce = 2;

oci::Reference require_reference(std::string_view text) {
  const std::optional<oci::Reference> reference = oci::Reference::parse(text);
  if (!reference) {
    throw Error(Code::kInvalidArgument,
                concat(quote(text), " is no name for an image; write lower-case letters, digits, ",
                       "dots, _ and -, or [REGISTRY/]PATH[:TAG]"));
  }
  return *reference;
}

std::string stored_name(std::string_view text) {
  const oci::Reference reference = require_reference(text);
  return reference.is_plain() ? reference.path : reference.in_full();
}

class Images : public Plugin {
 public:
  using Config = images::Config;
  static constexpr auto kProvides = interfaces(api::images::kInterface, api::doctor::kInterface);

  Images(const api::Setup& setup, Config config)
      : config_(std::move(config)),
        root_(Path(setup.cache_dir) / "images/v1"),
        kept_(Path(setup.data_dir) / "v1"),
        store_(root_, kept_, setup.support_dir, config_),
        recipes_(Path(setup.support_dir) / "images", Names(root_ / "built"), store_),
        keepsakes_(kept_, store_) {
    serve(api::images::kResolve, &Images::resolve);
    serve(api::images::kCurrent, &Images::current);
    serve(api::images::kNamed, &Images::named);
    serve(api::images::kKeep, &Images::keep);
    serve(api::images::kKeepOnly, &Images::keep_only);
    serve(api::images::kShare, &Images::share);
    serve(api::images::kList, &Images::list);
    serve(api::images::kGet, &Images::get);
    serve(api::images::kImport, &Images::import_image);
    serve(api::images::kLoad, &Images::load);
    serve(api::images::kCommit, &Images::commit);
    serve(api::images::kRemove, &Images::remove);
    serve(api::images::kPrune, &Images::prune);
    serve(api::doctor::kExamine, &Images::examine);
  }

  Task<> ready() override {
    tasks().spawn(quietly(store_.sweep()));
    co_return;
  }

 private:
  Task<api::Image> resolve(api::ImageName image) {
    const Meaning asked = meanings_.require(image.name, Code::kImageUnavailable);
    if (!meanings_.is_there(asked)) {
      co_await work_.join(asked.name, provide(asked));
    }

    const Meaning found = meanings_.require(image.name, Code::kImageUnavailable);
    if (!meanings_.is_there(found)) {
      throw Error(Code::kImageUnavailable,
                  concat("the image ", quote(image.name), " is not in the cache; import it"));
    }
    const Path folder = store_.folder_of(found.digest.value());
    note_use(folder);
    co_return api::Image{
        .digest = with_prefix(found.digest.value()),
        .tree = folder / kTree,
        .erofs = folder / kErofs,
        .config = decode<api::ImageConfig>(read_file(folder / kConfig)),
    };
  }

  Task<> provide(Meaning image) {
    if (image.origin == ImageOrigin::kRecipe) {
      co_await recipes_.build(image.name);
    } else if (image.origin == ImageOrigin::kPulled) {
      const Held pulled =
          co_await pulls_.run(importer_.from_registry(require_reference(image.name)));
      meanings_.note_pulled(image.name, pulled);
    } else {
      co_await keepsakes_.restore(image.digest.value());
    }
  }

  Task<api::ImageDigest> current(api::ImageName image) {
    api::ImageDigest current;
    if (const auto meaning = meanings_.find(image.name); meaning && meaning->digest) {
      current.digest = with_prefix(*meaning->digest);
    }
    co_return current;
  }

  Task<api::ImageDigests> named(api::Empty /*nothing*/) {
    api::ImageDigests all;
    for (const Meaning& meaning : meanings_.all()) {
      if (meaning.digest && meaning.origin != ImageOrigin::kPulled) {
        all.digests.push_back(with_prefix(*meaning.digest));
      }
    }
    co_return all;
  }

  Task<> keep(api::ImageDigests images) {
    for (const std::string& digest : images.digests) {
      co_await work_.join("keep " + digest, keepsakes_.keep(oci::hex_of(digest).value()));
    }
  }

  Task<> keep_only(api::ImageDigests images) {
    std::set<std::string> names;
    for (const std::string& digest : images.digests) {
      names.insert(oci::hex_of(digest).value_or(""));
    }
    return keepsakes_.keep_only(names);
  }

  Task<> share(api::ImageName image) {
    return work_.join("share " + image.name, keepsakes_.share(oci::hex_of(image.name).value()));
  }

  Task<api::ImageList> list(api::Caller caller) {
    require_owner(caller);
    api::ImageList all;
    for (const Meaning& meaning : meanings_.all()) {
      all.images.push_back(meanings_.describe(meaning));
    }
    for (const std::string& digest : meanings_.unnamed()) {
      all.images.push_back(meanings_.describe({.origin = ImageOrigin::kUnnamed, .digest = digest}));
    }
    co_return all;
  }

  Task<api::ImageInfo> get(api::NamedCall request) {
    require_owner(request.caller);
    co_return meanings_.describe(meanings_.require_listed(request.name));
  }

  Task<api::ImageInfo> import_image(api::ImageImportCall request) {
    require_admin(request.caller);
    std::string_view source = request.spec.source;
    const bool from_engine = source.starts_with(kEngineScheme);
    if (from_engine || source.starts_with(kRegistryScheme)) {
      source.remove_prefix((from_engine ? kEngineScheme : kRegistryScheme).size());
    }

    if (const auto digest = oci::hex_of(source); digest && !from_engine) {
      const std::string name = stored_name(request.spec.name.value_or(""));
      const std::optional<Held> held = store_.hold(*digest);
      if (!held) {
        throw Error(Code::kNotFound, "there is no image " + with_prefix(*digest));
      }
      co_return meanings_.give_name(name, *held);
    }

    const oci::Reference reference = require_reference(source);
    const std::string name = stored_name(request.spec.name.value_or(reference.in_full()));
    Task<Held> importing = from_engine ? importer_.from_engine(reference.in_full())
                                       : importer_.from_registry(registries_.complete(reference));
    const Held image = co_await importing;
    co_return meanings_.give_name(name, image);
  }

  Task<api::ImageInfo> load(api::ImageLoadCall request, Fds& fds) {
    const Fds archive = take_descriptors(fds, 1);
    require_admin(request.caller);
    const std::string name = stored_name(request.name);
    const Held image = co_await importer_.from_archive(archive[0].get(), request.tag.value_or(""));
    co_return meanings_.give_name(name, image);
  }

  Task<api::ImageInfo> commit(api::ImageCommitCall request) {
    const tools::Box box(request.caller, request.id);
    co_await box.get();  // To a tenant, another's sandbox is not found, on this route as on any.
    require_admin(request.caller);
    const std::string name = stored_name(request.spec.name);
    const Held image = co_await commit_sandbox(store_, box, request.spec);
    co_return meanings_.give_name(name, image);
  }

  // Sandboxes that run keep the files, for a later prune. Snapshots have a copy of their own.
  Task<> remove(api::NamedCall request) {
    require_admin(request.caller);
    const Meaning meaning = meanings_.require_listed(request.name);
    meanings_.forget(meaning);

    std::optional<std::int64_t> freed;
    if (meaning.digest && meanings_.unnamed().contains(*meaning.digest)) {
      freed = co_await store_.remove(*meaning.digest);
    }
    if (meaning.origin == ImageOrigin::kUnnamed && !freed) {
      throw Error(Code::kConflict,
                  "a name leads to that image, or a sandbox uses it; remove those first");
    }
  }

  Task<api::PrunedImages> prune(api::Caller caller) {
    require_admin(caller);
    api::PrunedImages pruned;
    const std::set<std::string> digests = meanings_.unnamed();
    for (const std::string& digest : digests) {
      // It may have got a name while the others were removed.
      if (!meanings_.unnamed().contains(digest)) {
        continue;
      }
      if (const std::optional<std::int64_t> bytes = co_await store_.remove(digest)) {
        pruned.digests.push_back(with_prefix(digest));
        pruned.freed_bytes += *bytes;
      }
    }
    co_await store_.sweep();
    co_return pruned;
  }

  Task<api::Findings> examine(api::Empty /*nothing*/) {
    api::Findings report;
    for (const Meaning& meaning : meanings_.all()) {
      if (meaning.origin == ImageOrigin::kRecipe) {
        report.findings.push_back(
            {.subject = "image " + meaning.name,
             .detail = meanings_.is_there(meaning)
                           ? "ready"
                           : "it will be built on first use, which needs the package mirrors"});
      }
    }
    co_return report;
  }

  Config config_;
  Path root_;
  Path kept_;
  Registries registries_{config_};
  Store store_;
  Importer importer_{store_, registries_, config_};
  Recipes recipes_;
  Meanings meanings_{root_, store_, recipes_, registries_};
  Keepsakes keepsakes_;
  Turnstile pulls_{kPullsAtOnce};
  SharedWork work_{tasks()};
};

}  // namespace
}  // namespace cloche::images

CLOCHE_PLUGIN(cloche::images::Images);
