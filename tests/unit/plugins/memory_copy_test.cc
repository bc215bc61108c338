#include "plugins/backends/microvm/qemu/memory_copy.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include "tests/unit/support.h"

namespace cloche::microvm {
namespace {

constexpr std::size_t kPage = GuestMemory::kPageSize;
constexpr std::size_t kPages = 2000;

// This process stands for the VMM, with a private mapping of a file that has data and holes.
class Mapped : public testing::Test {
 protected:
  Mapped() {
    write_new_file(base, std::string(kPages / 4 * kPage, 'b'));
    std::filesystem::resize_file(base, kPages * kPage);
    void* address = ::mmap(nullptr, kPages * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE,
                           open_file(base, O_RDONLY).get(), 0);
    memory = {static_cast<char*>(address), kPages * kPage};
  }

  void TearDown() override { ::munmap(memory.data(), memory.size()); }

  void fill(std::size_t page, char byte) const {
    std::ranges::fill(memory.subspan(page * kPage, kPage), byte);
  }

  [[nodiscard]] bool is_copied() const {
    return read_file(copy) == std::string_view(memory.data(), memory.size());
  }

  ScratchFolder folder;
  Path base = folder / "memory";
  Path copy = folder / "copy";
  std::span<char> memory;
};

TEST_F(Mapped, OnlyPagesThatWereWrittenCountAsSuch) {
  fill(3, 'x');
  fill(kPages - 1, 'y');
  ASSERT_EQ(memory[10 * kPage], 'b');
  EXPECT_THAT(GuestMemory(::getpid(), base).written_pages(), testing::ElementsAre(3, kPages - 1));
}

TEST_F(Mapped, CatchingUpIsExactWhateverHasChanged) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  MemoryCopy copier(::getpid(), base, copy);
  for (int round = 0; round < 5; ++round) {
    for (int change = 0; change < 700; ++change) {
      fill(random() % kPages, static_cast<char>(random() % 3));
    }
    copier.catch_up();
    ASSERT_TRUE(is_copied()) << "round " << round;
  }
}

TEST_F(Mapped, ZerosWrittenOverAHoleStayAHole) {
  for (std::size_t page = kPages / 2; page < kPages; ++page) {
    fill(page, 0);
  }
  const MemoryCopy copier(::getpid(), base, copy);

  std::size_t data = 0;
  for_each_extent(open_file(copy, O_RDONLY).get(), kPages * kPage,
                  [&data](off_t begin, off_t end) { data += end - begin; });
  EXPECT_LT(data, kPages / 2 * kPage);
  EXPECT_TRUE(is_copied());
}

}  // namespace
}  // namespace cloche::microvm
