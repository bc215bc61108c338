#include "libs/inflate/inflater.h"

#include "cloche/error.h"
#include "cloche/fd.h"

namespace cloche {

Inflater::Inflater() : output_(kChunkSize, '\0') {
  constexpr int kEitherFormat = MAX_WBITS + 32;
  if (inflateInit2(&stream_, kEitherFormat) != Z_OK) {
    throw std::bad_alloc();
  }
}

Inflater::~Inflater() {
  ::inflateEnd(&stream_);
}

std::string_view Inflater::take(std::string_view& input) {
  stream_.next_out = reinterpret_cast<Bytef*>(output_.data());
  stream_.avail_out = output_.size();
  do {
    // Some tars pad what follows the last member.
    if (has_ended()) {
      input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
    }

    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream_.avail_in = input.size();
    const int result = ::inflate(&stream_, Z_NO_FLUSH);
    input.remove_prefix(input.size() - stream_.avail_in);

    if (result == Z_STREAM_END) {
      ::inflateReset(&stream_);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      throw Error(Code::kInvalidArgument, concat("the compressed archive or body is damaged (",
                                                 stream_.msg == nullptr ? "" : stream_.msg, ")"));
    }
  } while (stream_.avail_out == output_.size() && !input.empty());
  return std::string_view(output_).substr(0, output_.size() - stream_.avail_out);
}

}  // namespace cloche
