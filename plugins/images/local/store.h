// The folders of the cache's images/v1. Digests are in hex here.
//
//   DIGEST/           an image, as in layout.h
//   incoming.RANDOM/  a scratch folder, which its maker has claimed
//
// A tree may hold the files of subuids, so only a chore can be sure to remove one.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cloche/api/images.h"
#include "libs/jail/chores.h"
#include "plugins/images/local/chore.schema.h"
#include "plugins/images/local/config.schema.h"

namespace cloche::images {

// An image that nobody can remove while this lives.
struct Held {
  std::string digest;
  Fd lock;
  bool is_new = false;
};

class Store {
 public:
  // `kept` is the folder of keepsakes.h.
  Store(Path root, Path kept, Path support_dir, const Config& config)
      : root_(std::move(root)),
        kept_(std::move(kept)),
        chores_(std::move(support_dir)),
        config_(&config) {}

  [[nodiscard]] Path folder_of(const std::string& digest) const { return root_ / digest; }
  [[nodiscard]] std::vector<std::string> digests() const;
  [[nodiscard]] std::optional<Held> hold(const std::string& digest) const;

  // For what comes in, and for what that expands to. It is less when the disk is nearly full.
  [[nodiscard]] std::int64_t max_bytes() const;

  // Gives `work` an empty folder, and removes it afterwards.
  Task<Held> in_scratch(std::function<Task<Held>(Path)> work);

  // Returns the digest of the image in the scratch folder's source.
  Task<std::string> identify(Path scratch, std::string tag);

  // Unless the image is there, has `fetch` fill the source, and unpacks that. One node does so at a
  // time.
  Task<Held> unpack(Path scratch, std::string digest, std::string tag, Task<> fetch);

  // Makes an image of a root file system, which `pack` writes to the descriptor that it is given.
  Task<Held> receive(api::Image base, api::ImageConfig config, std::function<Task<>(Fds)> pack);

  // For a scratch folder whose draft lacks only its tree.
  Task<Held> extract(Path scratch, std::string digest);

  // For a draft that is complete, and whose content is to decide its digest.
  Task<Held> add(Path draft);

  // Returns the bytes that it took, or nothing if somebody holds it.
  Task<std::optional<std::int64_t>> remove(std::string digest);

  // Removes what an interrupted import or removal has left.
  Task<> sweep();

 private:
  Task<std::string> run(Path scratch, Order order, jail::Chore chore);
  Task<Held> receive_in(Path scratch, api::Image base, api::ImageConfig config,
                        std::function<Task<>(Fds)> pack);
  [[nodiscard]] Task<Held> publish(Path draft, std::string digest) const;

  Path root_;
  Path kept_;
  jail::Chores chores_;
  const Config* config_;
};

}  // namespace cloche::images
