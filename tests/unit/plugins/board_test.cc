#include "plugins/backends/microvm/qemu/command.h"
#include "tests/unit/support.h"

namespace cloche::microvm {
namespace {

// Users' snapshots load only into this. Another machine needs a new kBoard, and this one kept.
TEST(Board, TheFirstStaysAsSnapshotsKnowIt) {
  const std::vector<std::string> arguments =
      qemu_arguments({.hardware = {.vsock = true}, .image = "image", .layers = {"base", "top"}});

  std::vector<std::string> parts;
  for (std::size_t index = 1; index < arguments.size(); ++index) {
    const std::string& option = arguments[index - 1];
    if (option == "-machine" || option == "-cpu" || option == "-global" || option == "-device") {
      parts.push_back(arguments[index]);
    }
  }

  const std::string spare = "virtio-blk-device,num-queues=1,drive=spare";
  EXPECT_THAT(
      parts,
      ElementsAre("virtio-mmio.force-legacy=off", "microvm,acpi=on,rtc=on,memory-backend=ram",
                  "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand,+arat,-svm",
                  "virtio-blk-device,drive=image", StartsWith("virtio-blk-device,drive=disk"),
                  spare + "0", spare + "1", spare + "2", spare + "3", spare + "4", spare + "5",
                  "virtio-serial-device,max_ports=2", "virtserialport,chardev=link",
                  StartsWith("vhost-vsock-device,"),
                  "virtio-balloon-device,free-page-reporting=on"));
}

}  // namespace
}  // namespace cloche::microvm
