#include "guest/daemon/hello.h"

#include <linux/random.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#include <ctime>

#include "cloche/error.h"
#include "guest/daemon/devices.h"
#include "guest/daemon/root.h"
#include "guest/daemon/snapshots.h"
#include "libs/frames/certificates.h"

namespace cloche::guest {
namespace {

// Adding entropy alone would leave the generator on its old key for up to a minute.
void reseed(const Fd& random, const std::string& entropy) {
  struct {
    int bits = 0;
    int size = 0;
    std::array<char, 64> bytes{};
  } seed;
  seed.size = static_cast<int>(entropy.copy(seed.bytes.data(), seed.bytes.size()));
  seed.bits = seed.size * 8;

  check(::ioctl(random.get(), RNDADDENTROPY, &seed), "add entropy");
  check(::ioctl(random.get(), RNDRESEEDCRNG), "reseed the random generator");
}

void set_clock(std::int64_t unix_ns) {
  constexpr std::int64_t kNsPerSecond = 1'000'000'000;
  const timespec now{.tv_sec = unix_ns / kNsPerSecond, .tv_nsec = unix_ns % kNsPerSecond};
  check(::clock_settime(CLOCK_REALTIME, &now), "set the clock");
}

void rewrite(const Fd& file, const std::string& content) {
  check(::pwrite(file.get(), content.data(), content.size(), 0), "write an identity file");
  if (::lseek(file.get(), 0, SEEK_END) > std::ssize(content)) {
    check(::ftruncate(file.get(), std::ssize(content)), "write an identity file");
  }
}

// People edit this file, and only one line of it is ours.
void add_to_hosts(const Fd& file, const std::string& hostname) {
  constexpr std::string_view kOwnAddress = "127.0.1.1 ";
  ::lseek(file.get(), 0, SEEK_SET);
  const std::string old = read_to_end(file.get());

  std::string hosts;
  for (const std::string_view line : split(old, "\n")) {
    if (!line.starts_with(kOwnAddress)) {
      hosts += concat(line, "\n");
    }
  }
  rewrite(file, concat(hosts, kOwnAddress, hostname, "\n"));
}

void add_certificates(const Fd& file, const std::string& pem) {
  ::lseek(file.get(), 0, SEEK_END);
  write_blocking(file.get(), "\n" + pem);
}

void ask_for_roots(const Fd& file, wire::Welcome& welcome) {
  welcome.set_needs_roots(true);
  ::lseek(file.get(), 0, SEEK_SET);
  const std::string known = read_to_end(file.get());
  for (const std::string_view certificate : split_certificates(known)) {
    welcome.add_known_roots(tag_of(certificate));
  }
}

void mount_drive(const wire::Drive& drive) {
  std::filesystem::create_directories(drive.target());
  const std::string device = concat("/dev/vd", static_cast<char>('a' + drive.index()));
  await_medium(device);
  const unsigned long flags = MS_NOSUID | MS_NODEV | (drive.writable() ? MS_NOATIME : MS_RDONLY);
  mount_at(drive.target(), device.c_str(), drive.volume() ? "ext4" : "erofs", flags,
           drive.volume() ? kDiskOptions : "");
}

}  // namespace

wire::Reply greet(const wire::Hello& hello, const Guest& guest, Board& board) {
  const std::string& hostname = hello.hostname();
  if (guest.own_kernel) {
    set_clock(hello.unix_time_ns());
    reseed(guest.random_device, hello.entropy());
    check(::sethostname(hostname.data(), hostname.size()), "set the host name");
  }

  const bool waking = hello.machine_id().empty();
  if (!waking) {
    rewrite(guest.identity.hostname, hostname + "\n");
    rewrite(guest.identity.machine_id, hello.machine_id() + "\n");
    add_to_hosts(guest.identity.hosts, hostname);
  }
  if (!waking && guest.identity.boot_id) {
    rewrite(guest.identity.boot_id, hello.boot_id() + "\n");
  }

  if (!hello.roots().empty()) {
    add_certificates(guest.identity.certificates, hello.roots());
    board.roots_tag = hello.roots_tag();
  }
  const std::size_t tag = tag_of(hello.certificates());
  if (!hello.certificates().empty() && board.certificates_tag.exchange(tag) != tag) {
    add_certificates(guest.identity.certificates, hello.certificates());
    board.has_proxy = true;
  }

  board.has_vsock_key = hello.vsock_key().copy(board.vsock_key.data(), board.vsock_key.size()) ==
                        board.vsock_key.size();
  board.greeted = true;

  // A mount point may have to be made, and its disk must be thawed for that.
  if (!waking) {
    end_pause(guest, board);
  }
  for (const wire::Drive& drive : hello.drives()) {
    mount_drive(drive);
    board.has_volumes = board.has_volumes || drive.writable();
  }

  wire::Reply reply = welcome();
  reply.mutable_welcome()->set_cannot_redirect(!guest.resolver && !guest.under_gvisor);
  if (hello.roots_tag() != board.roots_tag) {
    ask_for_roots(guest.identity.certificates, *reply.mutable_welcome());
  }
  return reply;
}

wire::Reply resume(const wire::Resume& order, const Guest& guest, Board& board) {
  set_clock(order.unix_time_ns());
  end_pause(guest, board);
  return done();
}

wire::Reply welcome() {
  wire::Reply reply;
  reply.mutable_welcome()->set_protocol(kGuestProtocol);
  return reply;
}

}  // namespace cloche::guest
