#include "libs/jail/spool.h"

#include <fcntl.h>

#include "cloche/concurrency.h"
#include "cloche/stream.h"
#include "libs/validation/validation.h"

namespace cloche::jail {

Task<> spool(int source, Path file, std::size_t max_bytes, std::string what, Duration patience) {
  constexpr std::size_t kBatchBytes = std::size_t{1} << 20;
  const Fd sink = open_file(file, O_WRONLY | O_CREAT | O_EXCL);
  StreamBuffer buffer;
  std::string batch;
  const auto write = [&] {
    try {
      write_blocking(sink.get(), batch);
    } catch (const Error& error) {
      throw Error::os(error.os_error(), concat("write ", file));
    }
  };

  const std::string silent = what + " has stopped coming";
  std::size_t total = 0;
  for (bool more = true; more;) {
    const std::string_view piece = co_await within(patience, silent, buffer.read(source));
    total += piece.size();
    validate_size(total, max_bytes, what);

    more = !piece.empty();
    if (batch.append(piece).size() >= kBatchBytes || !more) {
      co_await blocking(write);
      batch.clear();
    }
  }
}

}  // namespace cloche::jail
