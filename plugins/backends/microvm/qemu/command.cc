#include "plugins/backends/microvm/qemu/command.h"

#include "plugins/backends/microvm/drives.h"

namespace cloche::microvm {
namespace {

// x86-64-v2, which binary Python packages assume. Wider vectors are slower under emulation.
// Without arat, an idle guest cannot stop its timer tick.
constexpr const char* kEmulatedCpu = "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand,+arat,-svm";
constexpr const char* kHostCpu = "host,-vmx,-svm";

class Arguments {
 public:
  template <class... Parts>
  void add(const char* option, const Parts&... value) {
    list_.emplace_back(option);
    if constexpr (sizeof...(Parts) > 0) {
      list_.push_back(concat(value...));
    }
  }

  std::vector<std::string> take() { return std::move(list_); }

 private:
  std::vector<std::string> list_;
};

// In a list of options, a comma is written twice.
std::string escaped(std::string_view path) {
  std::string text;
  for (const char letter : path) {
    text.append(letter == ',' ? 2 : 1, letter);
  }
  return text;
}

// After each save and load, QEMU would write the file out and drop it from the host's cache, in
// case another host had changed it.
std::string file_options(std::string_view path) {
  return concat("file.driver=file,file.locking=off,file.drop-cache=off,file.filename=",
                escaped(path));
}

void add_board(Arguments& arguments, const QemuMachine& machine) {
  const Hardware& hardware = machine.hardware;
  const bool kvm = hardware.accelerator == Accelerator::kKvm;

  // The distribution's kernel finds virtio-mmio devices only through ACPI.
  arguments.add("-machine", "microvm,acpi=on,rtc=on,memory-backend=ram");
  arguments.add("-accel", kvm ? "kvm" : "tcg,tb-size=128");
  arguments.add("-cpu", kvm ? kHostCpu : kEmulatedCpu);
  arguments.add("-smp", hardware.cpus);
  arguments.add("-m", hardware.memory_mb, "M");

  const std::string ram = concat("id=ram,size=", hardware.memory_mb, "M");
  if (machine.memory.empty()) {
    arguments.add("-object", "memory-backend-ram,", ram);
  } else {
    arguments.add("-object", "memory-backend-file,", ram,
                  ",share=on,mem-path=", escaped(machine.memory));
  }
}

// Each layer's base is named here, so QEMU never follows what a layer's own header says.
std::string layer_options(const QemuMachine& machine, std::size_t number) {
  return concat(
      "node-name=", kLayerNode, number, ",", file_options(machine.layers.at(number)),
      number == 0 ? ",driver=raw" : concat(",driver=qcow2,backing=", kLayerNode, number - 1));
}

void add_disks(Arguments& arguments, const QemuMachine& machine) {
  arguments.add("-blockdev", "node-name=image,driver=raw,read-only=on,",
                file_options(machine.image));
  arguments.add("-device", "virtio-blk-device,drive=image");

  const std::size_t last = machine.layers.size() - 1;
  for (std::size_t number = 0; number < last; ++number) {
    arguments.add("-blockdev", "read-only=on,", layer_options(machine, number));
  }

  // It does not outlive its host's kernel, so flushing it would only cost time. A full host disk
  // stops the guest, unless that is a golden, which nobody would start again.
  arguments.add("-drive", "if=none,id=", kDiskDrive, ",cache.no-flush=on,",
                layer_options(machine, last));
  arguments.add("-device", "virtio-blk-device,drive=", kDiskDrive,
                last == 0 ? ",werror=report" : ",werror=enospc");
}

// A clone keeps the size that its snapshot saw, so an empty drive is as large as any that is used.
void add_spare_drive(Arguments& arguments, std::size_t index, const QemuVolume& file) {
  constexpr std::int64_t kEmptyBytes = std::int64_t{1} << 40;
  arguments.add("-blockdev", "node-name=spare", index, file.writable ? "," : ",read-only=on,",
                file.path.empty() ? concat("driver=null-co,read-zeroes=on,size=", kEmptyBytes)
                                  : "driver=raw," + file_options(file.path));
  arguments.add("-device", "virtio-blk-device,num-queues=1,drive=spare", index);
}

void add_spare_drives(Arguments& arguments, QemuMachine machine) {
  machine.drives.resize(kSpareDrives);
  machine.volumes.resize(kVolumeDrives, {.writable = true});

  std::size_t index = 0;
  for (const std::string& drive : machine.drives) {
    add_spare_drive(arguments, index++, {.path = drive});
  }
  for (const QemuVolume& volume : machine.volumes) {
    add_spare_drive(arguments, index++, volume);
  }
}

void add_channels(Arguments& arguments, const QemuMachine& machine) {
  arguments.add("-chardev", "socket,id=qmp,server=on,wait=off,fd=", kQmpFd);
  arguments.add("-mon", "chardev=qmp,mode=control");

  arguments.add("-chardev", "socket,id=link,server=on,wait=off,fd=", kSerialFd);
  arguments.add("-device", "virtio-serial-device,max_ports=2");
  arguments.add("-device", "virtserialport,chardev=link");

  if (machine.hardware.vsock) {
    arguments.add("-device", "vhost-vsock-device,guest-cid=", machine.context_id,
                  ",vhostfd=", kVsockFd);
  }
}

}  // namespace

std::vector<std::string> qemu_arguments(const QemuMachine& machine) {
  Arguments arguments;
  arguments.add("-nodefaults");
  arguments.add("-no-user-config");
  arguments.add("-no-reboot");
  arguments.add("-display", "none");
  arguments.add("-serial", "stdio");
  arguments.add("-global", "virtio-mmio.force-legacy=off");
  add_board(arguments, machine);

  if (!machine.image.empty()) {
    add_disks(arguments, machine);
    add_spare_drives(arguments, machine);
    add_channels(arguments, machine);

    // It is never inflated. Through it the guest tells of memory that it has freed.
    arguments.add("-device", "virtio-balloon-device,free-page-reporting=on");
  }

  if (machine.kernel.empty()) {
    arguments.add("-incoming", "defer");
  } else {
    arguments.add("-kernel", machine.kernel);
    arguments.add("-initrd", machine.initrd);
    arguments.add("-append", "reboot=t ", machine.command_line);
  }
  return arguments.take();
}

std::vector<std::string> overlay_command(const std::string& path, std::int64_t bytes) {
  return {"qemu-img", "create", "-q", "-f", "qcow2", path, concat(bytes)};
}

}  // namespace cloche::microvm
