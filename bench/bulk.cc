#include "bench/bulk.h"

#include <random>
#include <string>

#include "cloche/error.h"
#include "cloche/fd.h"

namespace cloche::bench {

void produce_bulk(std::int64_t bytes, const std::function<void(std::string_view)>& sink) {
  static const std::string kChunk = [] {
    std::string chunk(kBulkChunkSize, '\0');
    std::minstd_rand noise;  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed)
    for (char& letter : chunk) {
      letter = static_cast<char>(noise());
    }
    return chunk;
  }();

  for (; bytes > 0; bytes -= std::ssize(kChunk)) {
    sink(std::string_view(kChunk).substr(0, bytes));
  }
}

void send_bulk(int to, std::int64_t bytes) {
  produce_bulk(bytes, [to](std::string_view piece) { write_blocking(to, piece); });
}

void receive_bulk(int from, int to, std::int64_t bytes) {
  std::string buffer(kBulkChunkSize, '\0');
  while (bytes > 0) {
    const std::size_t size =
        read_blocking(from, std::span(buffer).first(std::min(bytes, std::ssize(buffer))));
    if (size == 0) {
      throw Error(Code::kInternal, "a baseline's stream ended early");
    }
    if (to >= 0) {
      write_blocking(to, {buffer.data(), size});
    }
    bytes -= static_cast<std::int64_t>(size);
  }
}

}  // namespace cloche::bench
