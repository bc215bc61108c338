// Signed URLs of files. An SDK signs one by itself, with the sandbox's token.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "cloche/concurrency.h"
#include "plugins/transports/e2b/request.h"

namespace cloche::e2b {

class Signature {
 public:
  // Nothing unless the request is for a file and is signed. Throws kUnauthenticated if the
  // signature has expired.
  static std::optional<Signature> of(const Request& request);

  [[nodiscard]] bool was_made_with(std::string_view token) const;

 private:
  // What is hashed is these two, with the token between them.
  std::string before_;
  std::string after_;

  std::string given_;
};

// Finds the token that a signature was made with. Unless its host names a sandbox, a signed URL
// does not, so that each must be tried. Their tokens are kept to make that quick.
class Signers {
 public:
  // Throws kUnauthenticated if there is none.
  Task<std::string> find(Signature signature, std::optional<std::string> sandbox_id);

 private:
  [[nodiscard]] std::optional<std::string> find_known(const Signature& signature) const;
  Task<> refresh();

  std::map<std::string, std::string> tokens_;  // By sandbox, as of the last refresh.
  Turnstile refreshing_{1};                    // Anyone can cause a refresh, with no token.
};

}  // namespace cloche::e2b
