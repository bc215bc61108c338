// cloche-image: the chore that opens images, so that the node never does. Its one argument is an
// Order of chore.schema.json.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "libs/jail/chore_main.h"
#include "libs/layers/layers.h"
#include "libs/oci/image.h"
#include "libs/oci/reference.h"
#include "plugins/images/local/chore.schema.h"
#include "plugins/images/local/chore/decompression.h"
#include "plugins/images/local/chore/erofs.h"
#include "plugins/images/local/chore/layers.h"
#include "plugins/images/local/layout.h"

namespace cloche::images {
namespace {

namespace fs = std::filesystem;

constexpr int kPipeBytes = 1 << 20;

Path in_scratch(const char* name) {
  return Path("/scratch") / name;
}

// While it lives, the image's tree is the root.
class InTree {
 public:
  InTree() {
    const Path tree = in_scratch(kDraft) / kTree;
    check(::mkdir(tree.c_str(), 0755), "make the image's tree");
    check(::chdir(tree.c_str()), "enter the image's tree");
    check(::chroot("."), "enter the image's tree");
  }

  InTree(const InTree&) = delete;
  InTree& operator=(const InTree&) = delete;

  ~InTree() {
    if (::fchdir(outside_.get()) < 0 || ::chroot(".") < 0) {
      ::_exit(1);
    }
  }

 private:
  Fd outside_ = open_file("/", O_RDONLY | O_DIRECTORY);
};

class Work {
 public:
  explicit Work(Order order) : order_(std::move(order)) {}

  std::string run() {
    if (order_.job == Job::kIdentify) {
      return identify();
    }

    const Path draft = in_scratch(kDraft);
    if (order_.job == Job::kExtract) {
      extract_tree(draft);
      return "";
    }

    const api::ImageConfig config = order_.job == Job::kUnpack ? unpack() : receive();
    write_new_file(draft / kConfig, encode(config));
    pack_tree(draft);
    return "";
  }

 private:
  std::string identify() {
    const Path source = in_scratch(kSource);
    if (!fs::is_directory(source) && oci::is_compressed(source)) {
      oci::Member packed(open_file(source, O_RDONLY), 0, static_cast<off_t>(fs::file_size(source)));
      fs::remove(source);
      const Decompressed outcome =
          decompress(packed, open_file(source, O_WRONLY | O_CREAT).get(), streamed_);
      if (!outcome.damage.empty()) {
        oci::refuse("the image's archive is corrupt: ", outcome.damage);
      }
    }
    return oci::find_image(oci::Bundle(source), order_.tag).digest;
  }

  api::ImageConfig unpack() {
    const oci::Bundle bundle(in_scratch(kSource));
    const oci::Image image = oci::find_image(bundle, order_.tag);
    std::vector<oci::Member> members;
    members.reserve(image.layers.size());
    for (const oci::Layer& layer : image.layers) {
      members.push_back(bundle.open(layer.member));
    }

    const InTree inside;
    for (std::size_t index = 0; index < members.size(); ++index) {
      try {
        apply(image.layers[index], members[index]);
      } catch (...) {
        const Error error = Error::current();
        if (error.code() == Code::kTooLarge || error.os_error() == ENOSPC) {
          throw;
        }
        oci::refuse("cannot unpack the image's layer ", index + 1, " of ", members.size(), ": ",
                    error.what());
      }
    }
    make_workdir(image.config);
    return image.config;
  }

  // One thread decompresses and measures, while this one makes the files.
  void apply(const oci::Layer& layer, oci::Member& member) {
    Pipe pipe = make_pipe();
    ::fcntl(pipe.writer.get(), F_SETPIPE_SZ, kPipeBytes);
    std::future<Decompressed> reading = std::async(std::launch::async, [&] {
      const Fd sink = std::move(pipe.writer);
      return decompress(member, sink.get(), streamed_);
    });

    std::exception_ptr trouble;
    try {
      applier_.apply(pipe.reader.get());
    } catch (...) {
      trouble = std::current_exception();
    }
    if (trouble && Error::from(trouble).code() == Code::kTooLarge) {
      pipe.reader.close();
      std::rethrow_exception(trouble);
    }

    // Damage explains whatever else has gone wrong, so the digests are checked first.
    for (std::string rest(kChunkSize, '\0'); read_blocking(pipe.reader.get(), rest) > 0;) {
    }
    verify(layer, reading.get());
    if (trouble) {
      std::rethrow_exception(trouble);
    }
  }

  static void verify(const oci::Layer& layer, const Decompressed& found) {
    const auto require = [](const std::string& wanted, const std::string& digest, const char* of) {
      if (digest != wanted) {
        oci::refuse("it is corrupt, or has the wrong digest: ", of, " is ", oci::kDigestPrefix,
                    digest, ", and should be ", oci::kDigestPrefix, wanted);
      }
    };
    require(layer.digest.value_or(found.digest_before), found.digest_before, "that of its file");
    if (!found.damage.empty()) {
      oci::refuse("it is corrupt: ", found.damage);
    }
    require(layer.diff_id, found.digest_after, "that of its content");
  }

  api::ImageConfig receive() {
    // A sandbox has links in their place, which its guest leaves out.
    std::map<Path, std::string> covered;
    for (const char* path : {"/etc/hosts", "/etc/ssl/certs/ca-certificates.crt"}) {
      if (const Path original = concat("/base", path); fs::is_regular_file(original)) {
        covered[path] = oci::Bundle("/base").read_document(path);
      }
    }

    // An engine adds these to each container.
    std::vector<Path> strays{"/etc/mtab", "/.dockerenv"};
    std::erase_if(strays, [](const Path& path) {
      return fs::exists(fs::symlink_status(concat("/base", path)));
    });

    const InTree inside;
    std::string buffer(kBulkChunkSize, '\0');
    const layers::Unpacking how{.admit = [this](std::int64_t bytes) {
      entries_.spend(1);
      written_.spend(bytes);
    }};
    layers::unpack_layer(
        [&] {
          return std::string_view(buffer).substr(0, read_blocking(jail::kChoreStream, buffer));
        },
        "/", how);

    for (const Path& path : strays) {
      ::unlink(path.c_str());
    }
    for (const auto& [path, content] : covered) {
      if (const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
          file) {
        write_blocking(file.get(), content);
      }
    }
    check(::chown("/", 0, 0), "give the image's root its owner");
    check(::chmod("/", 0755), "give the image's root its mode");
    make_workdir(order_.config);
    return order_.config;
  }

  // A guest makes the usual one, for all its users.
  static void make_workdir(const api::ImageConfig& config) {
    if (std::error_code error; config.workdir != api::ImageConfig().workdir &&
                               !fs::create_directories(config.workdir, error) && error) {
      oci::refuse("cannot make the image's working directory ", quote(config.workdir), ": ",
                  error.message());
    }
  }

  Order order_;
  Budget streamed_{order_.max_bytes, "bytes", "max_image_mb, and the free space of the cache"};
  Budget written_ = streamed_;
  Budget entries_{order_.max_entries, "entries", "max_image_entries"};
  LayerApplier applier_{written_, entries_};
};

}  // namespace
}  // namespace cloche::images

int main(int argc, char** argv) {
  using namespace cloche;
  ::umask(022);
  std::signal(SIGPIPE, SIG_IGN);
  return jail::perform_chore(
      [&] { return images::Work(decode<images::Order>(argc == 2 ? argv[1] : "")).run(); });
}
