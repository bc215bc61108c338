/* Preloaded into QEMU, to give a guest a private, copy-on-write mapping of the file that
 * CLOCHE_PRIVATE_FILE names.
 *
 * QEMU is told that the file is shared, because only then does it leave the memory out of a saved
 * state. This opens the file for reading, and maps it privately. It guards nothing: a read-only
 * mount does. */

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): libc's own names. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* QEMU keeps it open for good. */
static int private_fd = -1;

EXPORTED int open64(const char* file, int oflag, ...) {
  mode_t mode = 0;
  if ((oflag & O_CREAT) != 0 || (oflag & O_TMPFILE) == O_TMPFILE) {
    va_list arguments;
    va_start(arguments, oflag);
    mode = va_arg(arguments, mode_t);
    va_end(arguments);
  }

  const char* private_file = getenv("CLOCHE_PRIVATE_FILE");
  if (private_file == NULL || strcmp(file, private_file) != 0) {
    return openat(AT_FDCWD, file, oflag, mode);
  }
  private_fd = openat(AT_FDCWD, file, oflag & ~O_ACCMODE, mode);
  return private_fd;
}

/* What a QEMU built with _FORTIFY_SOURCE calls when it gives no mode.
 * NOLINTNEXTLINE(misc-use-internal-linkage) */
EXPORTED int __open64_2(const char* file, int oflag) {
  return open64(file, oflag, 0);
}

EXPORTED void* mmap64(void* addr, size_t len, int prot, int flags, int fd, off64_t offset) {
  if (fd >= 0 && fd == private_fd) {
    flags = (flags & ~MAP_TYPE) | MAP_PRIVATE;
  }
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  return (void*)syscall(SYS_mmap, addr, len, (long)prot, (long)flags, (long)fd, offset);
}

/* QEMU gives memory back by making a hole in the file, and only then drops its own pages. */
EXPORTED int fallocate64(int fd, int mode, off64_t offset, off64_t len) {
  return fd >= 0 && fd == private_fd ? 0 : (int)syscall(SYS_fallocate, fd, mode, offset, len);
}

/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */
