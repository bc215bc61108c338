#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "cloche/claim.h"
#include "cloche/process.h"
#include "cloche/sockets.h"
#include "libs/crypto/crypto.h"
#include "tests/unit/support.h"

namespace cloche {
namespace {

namespace fs = std::filesystem;

TEST(Text, SuggestsTheNearestNameOrListsThemAll) {
  const std::vector<std::string> known{"memory_mb", "disk_mb"};
  EXPECT_EQ(suggest("Memory", known), R"(did you mean "memory_mb"?)");
  EXPECT_EQ(suggest("zzzzzz", known), "the choices are memory_mb, disk_mb");
}

TEST(Text, QuotedTextCannotForgeALineOrFloodAMessage) {
  EXPECT_EQ(quote("a\nb\x1b"), R"("a\x0ab\x1b")");
  EXPECT_LT(quote(std::string(100'000, 'x')).size(), 300);
}

TEST(Text, HexRoundTripsAndRefusesHalves) {
  const std::string bytes("\x00\xff\x10", 3);
  EXPECT_EQ(from_hex(to_hex(bytes)), bytes);
  EXPECT_THAT(failure_of([] { from_hex("abc"); }), StartsWith("invalid_argument"));
}

TEST(Errors, EveryCodeSurvivesItsName) {
  for (int number = 0; number <= static_cast<int>(Code::kCancelled); ++number) {
    const auto code = static_cast<Code>(number);
    EXPECT_EQ(code_named(name_of(code)), code);
  }
  EXPECT_EQ(code_named("from_the_future"), Code::kInternal);
}

TEST(Files, RemovingATreeFollowsNoLinkAndIsNotStoppedByModes) {
  const ScratchFolder scratch;
  make_private_dirs(scratch / "outside");
  make_private_dirs(scratch / "tree/locked");
  replace_file(scratch / "outside/canary", "alive");
  replace_file(scratch / "tree/locked/file", "");
  fs::create_directory_symlink(scratch / "outside", scratch / "tree/link");
  fs::permissions(scratch / "tree/locked", fs::perms::none);

  remove_tree(scratch / "tree");

  EXPECT_FALSE(fs::exists(scratch / "tree"));
  EXPECT_EQ(read_file(scratch / "outside/canary"), "alive");
}

TEST(Files, ASparseCopyKeepsContentAndHoles) {
  constexpr off_t kSize = off_t{16} << 20;
  const ScratchFolder scratch;
  const Fd file = open_file(scratch / "from", O_WRONLY | O_CREAT);
  ASSERT_EQ(::ftruncate(file.get(), kSize), 0);
  ASSERT_EQ(::pwrite(file.get(), "data", 4, kSize / 2), 4);

  copy_sparse(scratch / "from", scratch / "to");

  struct stat copy{};
  ASSERT_EQ(::stat((scratch / "to").c_str(), &copy), 0);
  EXPECT_EQ(sha256_of_file(scratch / "to"), sha256_of_file(scratch / "from"));
  EXPECT_LT(copy.st_blocks * 512, kSize / 4);
}

TEST(Claims, ASweepTakesOnlyWhatNobodyHolds) {
  const ScratchFolder scratch;
  const Fd held = claim_new_folder(scratch / "ours-held");
  claim_new_folder(scratch / "ours-dropped");
  make_private_dirs(scratch / "theirs");

  sweep_unclaimed(scratch.path(), "ours-", remove_tree);

  EXPECT_TRUE(fs::exists(scratch / "ours-held"));
  EXPECT_TRUE(fs::exists(scratch / "theirs"));
  EXPECT_FALSE(fs::exists(scratch / "ours-dropped"));
}

TEST(Sockets, APathMayBeLongerThanAnAddress) {
  const ScratchFolder scratch;
  const Path deep = scratch / std::string(200, 'd');
  make_private_dirs(deep);

  const Fd listener = listen_unix(deep / "socket");
  const Fd client = connect_unix(deep / "socket");
  EXPECT_TRUE(accept_connection(listener.get()));
}

TEST(Sockets, AddressesAsPeopleTypeThem) {
  EXPECT_EQ(parse_host_port("[::1]:80").host, "::1");
  EXPECT_EQ(parse_host_port("localhost:65535").port, "65535");
  for (const char* wrong : {"7070", ":7070", "host:", "host:65536", "host:http"}) {
    EXPECT_THAT(failure_of([&] { parse_host_port(wrong); }), HasSubstr("is not HOST:PORT"));
  }
}

TEST(Processes, AChildGetsOnlyTheDescriptorsGiven) {
  const Fd leaky(::open("/dev/null", O_RDONLY));
  const Fd high(::fcntl(leaky.get(), F_DUPFD, 50));
  Pipe output = make_pipe();

  Process child({.argv = {"ls", "/proc/self/fd"}, .fds = {-1, output.writer.get()}});
  output.writer.close();

  EXPECT_EQ(read_to_end(output.reader.get()), "0\n1\n2\n3\n");  // 3 is the folder being listed.
  EXPECT_EQ(child.wait(), 0);
}

TEST(Processes, AChildEndsWithItsOwner) {
  const pid_t pid = Process({.argv = {"sleep", "300"}}).pid();
  EXPECT_EQ(::kill(pid, 0), -1);
}

TEST(Crypto, MatchesPublishedVectors) {
  EXPECT_THAT(sha256("abc"), StartsWith("ba7816bf8f01cfea"));
  const Hmac mac("Jefe");
  EXPECT_NE(mac.of("one"), mac.of("another"));
  EXPECT_THAT(mac.of("what do ya want for nothing?"), StartsWith("5bdcc146bf60754e"));
  EXPECT_EQ(to_base64("fo"), "Zm8=");
}

TEST(Crypto, Base64RoundTripsEveryPadding) {
  for (std::size_t size = 0; size < 8; ++size) {
    const std::string zeros(size, '\0');
    EXPECT_EQ(from_base64(to_base64(zeros)), zeros);
  }
}

}  // namespace
}  // namespace cloche
