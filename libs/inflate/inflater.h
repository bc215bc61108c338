// Undoes gzip or deflate a piece at a time, so that memory stays flat however far a body expands.
#pragma once

#include <zlib.h>

#include <string>
#include <string_view>

namespace cloche {

class Inflater {
 public:
  Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  // Takes from `input`, and returns what is valid until the next call. Empty once it needs more.
  // Throws kInvalidArgument.
  std::string_view take(std::string_view& input);

  // Whether all that it has taken is whole.
  [[nodiscard]] bool has_ended() const { return stream_.total_in == 0; }

 private:
  z_stream stream_{};
  std::string output_;
};

}  // namespace cloche
