// `cloche image`, but for its `build`.
#include "sdk/cli/images.h"

#include <fcntl.h>
#include <unistd.h>

#include "cloche/environment.h"
#include "libs/oci/image.h"
#include "libs/oci/reference.h"
#include "sdk/cli/commands.h"

namespace cloche::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kShortDigest = 19;

// Nodes share their images through the cache, so a private one does as well as any.
class ImageNode {
 public:
  explicit ImageNode(const ConfigFlag& config) {
    if (variable("CLOCHE_URL")) {
      config.warn_if_given();
      client_ = connect();
      return;
    }
    NodeCommand command = config.node_command("private");
    command.set("pool", "keep_warm", false);
    client_ = Client(node_.emplace(command).address()).with_retries(0);
  }

  Client* operator->() { return &client_.value(); }

 private:
  std::optional<LocalNode> node_;
  std::optional<Client> client_;
};

struct LocalSource {
  Path path;
  std::string tag;
};

bool looks_like_a_path(std::string_view text) {
  return text.find_first_of("./~") == 0 || text.ends_with(".tar") || text.ends_with(".tgz") ||
         text.find(".tar.") != std::string_view::npos || text.find(".tar:") != std::string::npos;
}

// It is PATH[:TAG], with or without one of skopeo's words in front. Both parts may hold colons.
std::optional<LocalSource> local_source(std::string_view text) {
  bool is_local = looks_like_a_path(text);
  for (const std::string_view scheme : {"oci:", "oci-archive:", "docker-archive:", "dir:"}) {
    if (text.starts_with(scheme)) {
      text.remove_prefix(scheme.size());
      is_local = true;
    }
  }

  for (std::size_t end = text.size(); end != 0 && end != std::string::npos;
       end = text.rfind(':', end - 1)) {
    const Path path = text.substr(0, end);
    std::error_code missing;
    const bool is_bundle = fs::is_directory(path, missing) ? fs::exists(path / "index.json") ||
                                                                 fs::exists(path / "manifest.json")
                                                           : fs::exists(path, missing);

    // A folder that only happens to be called `redis` is no reason not to pull `redis:7`.
    if (is_bundle || (fs::exists(path, missing) && (is_local || end == text.size()))) {
      return LocalSource{.path = path,
                         .tag = std::string(text.substr(std::min(end + 1, text.size())))};
    }
  }
  if (is_local) {
    throw Error(Code::kNotFound, concat("there is no file or folder ", quote(text)));
  }
  return std::nullopt;
}

struct Import {
  void declare(Syntax& syntax) {
    syntax.argument("SOURCE", &source,
                    "An OCI layout or an archive as PATH[:TAG], - for stdin, "
                    "docker-daemon:NAME:TAG, or a registry's reference");
    syntax.option("--name", &name, "NAME", "What to call it; by default, what its source does");
    config.declare(syntax);
    syntax.json(json);
  }

  [[nodiscard]] int run() const {
    report_image(obtain(), json);
    return 0;
  }

  [[nodiscard]] api::ImageInfo obtain() const {
    if (source == "-") {
      return upload(STDIN_FILENO, "");
    }
    const std::optional<LocalSource> local = local_source(source);
    if (!local) {
      return ImageNode(config)->import_image({.source = source, .name = name});
    }

    const Path& path = local->path;
    if (fs::is_directory(path) || (fs::is_regular_file(path) && !oci::is_compressed(path))) {
      return upload_unless_known(*local);
    }
    return upload(open_file(path, O_RDONLY).get(), local->tag);
  }

  [[nodiscard]] api::ImageInfo upload(int archive, const std::string& tag) const {
    const std::string chosen = name_or(std::nullopt);
    return ImageNode(config)->load_image(
        chosen, [archive](const Sink& sink) { pour(archive, sink); }, tag);
  }

  [[nodiscard]] api::ImageInfo upload_unless_known(const LocalSource& local) const {
    const oci::Bundle bundle(local.path);
    const oci::Image image = oci::find_image(bundle, local.tag);
    const std::string chosen = name_or(image.name);

    ImageNode node(config);
    try {
      return node->import_image(
          {.source = concat(oci::kDigestPrefix, image.digest), .name = chosen});
    } catch (const Error& error) {
      if (error.code() != Code::kNotFound) {
        throw;
      }
    }
    return node->load_image(
        chosen, [&](const Sink& sink) { bundle.pack(image.members, sink); }, local.tag);
  }

  [[nodiscard]] std::string name_or(const std::optional<std::string>& fallback) const {
    if (!name && !fallback) {
      throw Error(Code::kInvalidArgument, "give the image a name, with --name");
    }
    return name ? *name : fallback.value();
  }

  std::string source;
  std::optional<std::string> name;
  ConfigFlag config;
  bool json = false;
};

struct CommitImage {
  void declare(Syntax& syntax) {
    syntax.sandbox(id);
    syntax.option("--name", &spec.name, "NAME", "Required. An image of this name is replaced");
    declare_env(syntax, env);
    syntax.option("--workdir", &spec.workdir, "DIR", "Where its commands are to run");
    syntax.option("--user", &spec.user, "USER", "Whom they are to run as");
    syntax.json(json);
  }

  [[nodiscard]] int run() const {
    require_image_name(spec.name);
    api::ImageSpec whole = spec;
    whole.env = parse_pairs(env, "--env");
    report_image(connect().create_image(id, whole), json);
    return 0;
  }

  std::string id;
  api::ImageSpec spec;
  std::vector<std::string> env;
  bool json = false;
};

struct ListImages : ReportFlags {
  [[nodiscard]] int run() const {
    const std::vector<api::ImageInfo> all = ImageNode(config)->images();
    Table rows{{"NAME", "ORIGIN", "DIGEST", "SIZE", "CREATED"}};
    for (const api::ImageInfo& one : all) {
      const std::string digest = one.digest.value_or("(not built)");
      rows.push_back({one.name.value_or("-"), concat(name_of(one.origin)),
                      one.name ? digest.substr(0, kShortDigest) : digest,
                      one.size_bytes ? show_bytes(*one.size_bytes) : "-",
                      one.created_at.value_or("-")});
    }
    json ? print_line(encode(all)) : print_table(rows);
    return 0;
  }
};

struct RemoveImages {
  void declare(Syntax& syntax) {
    syntax.argument("NAME", &names, "Names, or the digests of images that have none");
    config.declare(syntax);
  }

  [[nodiscard]] int run() const {
    ImageNode node(config);
    return try_each(names, [&node](const std::string& name) { node->remove_image(name); });
  }

  std::vector<std::string> names;
  ConfigFlag config;
};

struct Prune : ReportFlags {
  [[nodiscard]] int run() const {
    const api::PrunedImages pruned = ImageNode(config)->prune_images();
    const std::size_t count = pruned.digests.size();
    print_line(json ? encode(pruned)
                    : concat("removed ", count, count == 1 ? " image" : " images", ", and freed ",
                             show_bytes(pruned.freed_bytes)));
    return 0;
  }
};

}  // namespace

void require_image_name(const std::string& name) {
  if (!oci::Reference::parse(name)) {
    throw Error(Code::kInvalidArgument,
                concat("--name is required, and takes lower-case letters, digits, dots, _ and -",
                       name.empty() ? "" : ", not " + quote(name)));
  }
}

void report_image(const api::ImageInfo& image, bool json) {
  print_line(json ? encode(image) : image.name.value_or(""));
}

void add_image_commands(Syntax& root) {
  Syntax image = root.group("image", "Bring in, build and remove root file systems");
  image.add<Import>("import", "Take an OCI or Docker image, and print its name");
  add_image_build_command(image);
  image.add<CommitImage>("commit", "Make an image of a sandbox's files");
  image.add<ListImages>("ls", "List images");
  image.add<RemoveImages>("rm", "Remove names, and the images that then have none");
  image.add<Prune>("prune", "Remove the images that have no name and are not in use");
}

}  // namespace cloche::cli
