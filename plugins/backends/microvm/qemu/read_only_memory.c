/* Preloaded into QEMU, so that it can map a golden snapshot's memory from a read-only mount.
 *
 * QEMU before 8.2 opens a memory file for writing even to map it privately, where writes never
 * reach the file. This opens it for reading instead. It guards nothing: the mount does. */

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): libc's own names. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int open64(const char* file, int oflag, ...) {
  mode_t mode = 0;
  if ((oflag & O_CREAT) != 0 || (oflag & O_TMPFILE) == O_TMPFILE) {
    va_list arguments;
    va_start(arguments, oflag);
    mode = va_arg(arguments, mode_t);
    va_end(arguments);
  }

  if (strcmp(file, "/golden/memory") == 0) {
    oflag &= ~O_ACCMODE;
  }
  return openat(AT_FDCWD, file, oflag, mode);
}

/* What a QEMU built with _FORTIFY_SOURCE calls when it gives no mode.
 * NOLINTNEXTLINE(misc-use-internal-linkage) */
EXPORTED int __open64_2(const char* file, int oflag) {
  return open64(file, oflag, 0);
}

/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */
