#include "libs/tree/gunzip.h"

#include "cloche/error.h"

namespace cloche::tree {

Gunzip::Gunzip(const Source& source) : source_(&source) {
  constexpr std::string_view kMagic = "\x1f\x8b";
  while (start_.size() < kMagic.size() && !ended_) {
    const std::string_view piece = source();
    start_ += piece;
    ended_ = piece.empty();
  }

  input_ = start_;
  if (start_.starts_with(kMagic)) {
    inflater_.emplace();
  }
}

std::string_view Gunzip::next() {
  while (true) {
    const std::string_view piece = inflater_ ? inflater_->take(input_) : std::exchange(input_, {});
    if (!piece.empty()) {
      return piece;
    }
    if (ended_) {
      break;
    }
    input_ = (*source_)();
    ended_ = input_.empty();
  }

  if (inflater_ && !inflater_->has_ended()) {
    throw Error(Code::kInvalidArgument, "the gzip archive was cut short");
  }
  return {};
}

}  // namespace cloche::tree
