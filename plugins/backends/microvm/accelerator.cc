// Chooses a VMM, and between KVM and emulation. A /dev/kvm that opens proves little: on some hosts
// it makes vCPUs that cannot run a kernel, and hangs. So a guest has to boot, under a deadline.
#include <unistd.h>

#include "cloche/cache.h"
#include "libs/crypto/crypto.h"
#include "libs/frames/frames.h"
#include "plugins/backends/microvm/firecracker/driver.h"
#include "plugins/backends/microvm/host_identity.h"
#include "plugins/backends/microvm/microvm.h"

namespace cloche::microvm {
namespace {

constexpr const char* kResultFile = "result.json";
constexpr std::int64_t kProbeMemoryMb = 256;

api::Finding limited(std::string detail, std::string fix) {
  return {.subject = "microvm",
          .verdict = api::Verdict::kLimited,
          .detail = std::move(detail),
          .fix = std::move(fix)};
}

std::string with_fix(const api::Finding& finding) {
  return concat(finding.detail, finding.fix.empty() ? "" : "; ", finding.fix);
}

}  // namespace

Task<Accelerator> MicrovmBackend::accelerator() {
  if (!accelerator_) {
    co_await shared_work_.join("accelerator", choose_accelerator());
  }
  if (no_firecracker_ && config_.vmm == VmmSetting::kFirecracker) {
    throw Error(Code::kUnsupported,
                "plugins.microvm.vmm is firecracker, but " + with_fix(*no_firecracker_));
  }
  if (no_kvm_ && config_.accelerator == AcceleratorSetting::kKvm) {
    throw Error(Code::kUnsupported,
                "plugins.microvm.accelerator is kvm, but " + with_fix(*no_kvm_));
  }
  if (const auto absence = driver(vmm_).absence()) {
    throw Error(Code::kUnsupported, *absence);
  }
  co_return accelerator_.value();
}

Task<> MicrovmBackend::choose_accelerator() {
  if (config_.vmm != VmmSetting::kQemu) {
    no_firecracker_ = co_await objection_to_kvm(Vmm::kFirecracker);
    vmm_ = no_firecracker_ ? Vmm::kQemu : Vmm::kFirecracker;
  }
  if (vmm_ == Vmm::kQemu && config_.vmm != VmmSetting::kFirecracker) {
    no_kvm_ = co_await objection_to_kvm(Vmm::kQemu);
  }
  accelerator_ = no_kvm_ ? Accelerator::kTcg : Accelerator::kKvm;
}

Task<std::optional<api::Finding>> MicrovmBackend::objection_to_kvm(Vmm vmm) {
  if (config_.accelerator == AcceleratorSetting::kTcg) {
    co_return limited("the config asks for emulation", "remove plugins.microvm.accelerator");
  }
  if (const auto absence = driver(vmm).absence()) {
    co_return limited(*absence, "");
  }
  if (vmm == Vmm::kFirecracker && !vsock_unix_) {
    co_return limited(concat("the plugin ", firecracker::kTransport, " is not running"), "");
  }
  if (::access("/dev/kvm", R_OK | W_OK) != 0) {
    const int cause = errno;
    co_return limited(concat("the node ", Error::os(cause, "use /dev/kvm").what()),
                      cause == ENOENT ? "turn on virtualization for this machine"
                                      : "join the group kvm, and log in again");
  }

  const Path entry =
      Path(setup().cache_dir) / "probes/v1" /
      sha256(concat(host_identity(), driver(vmm).identity(), encode(config_.probe_seconds)))
          .substr(0, 16);
  if (const auto draft = co_await CacheDraft::unless_present(entry)) {
    const ProbeResult result = co_await probe_kvm(vmm);
    replace_file(draft->folder() / kResultFile, encode(result));
    co_await draft->publish(entry);
  }

  const auto result = decode<ProbeResult>(read_file(entry / kResultFile));
  if (result.works) {
    co_return std::nullopt;
  }
  co_return limited(
      concat("no guest boots under this host's KVM with ", name_of(vmm), ": ", result.detail),
      concat("use a host with hardware virtualization; to probe again, remove ", entry));
}

Task<ProbeResult> MicrovmBackend::probe_kvm(Vmm vmm) {
  VmPlan plan{
      .hardware = {.accelerator = Accelerator::kKvm, .cpus = 1, .memory_mb = kProbeMemoryMb}};
  plan.boot = co_await kernel_.boot(Accelerator::kKvm, "probe");

  log(CLOCHE_LOG_NOTICE, "checking whether a guest boots under KVM with ", name_of(vmm),
      "; this happens once");
  const auto prepare = [&](const Path& folder) { return driver(vmm).prepare(plan, folder).order; };
  const std::string handle = co_await launch(prepare);

  ProbeResult result;
  try {
    const Duration limit = seconds(config_.probe_seconds);
    const std::string late =
        concat("it had not started after ", encode(config_.probe_seconds), " s");
    co_await within(limit, late, driver(vmm).check_program());
    result.detail = co_await within(limit, late, until_ended(handle));
    result.works = result.detail.find(kProbeAnswer) != std::string::npos;
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    result.detail = error.what();
  }
  co_await end_jail(handle);

  const char* otherwise =
      vmm == Vmm::kQemu
          ? "it does not, so microVMs are emulated, and `auto` takes the namespace backend"
          : "it does not; `cloche doctor` says why";
  log(CLOCHE_LOG_NOTICE, result.works ? "it does, so `auto` takes the microvm backend" : otherwise);
  co_return result;
}

Task<api::Findings> MicrovmBackend::examine(api::Empty /*nothing*/) {
  co_await accelerator();

  api::Finding finding =
      no_kvm_.value_or(api::Finding{.subject = "microvm", .detail = "a guest boots under KVM"});
  if (no_kvm_) {
    finding.detail = concat("guests are emulated, which is slow, because ", finding.detail);
  }

  // That Firecracker is not used is news only to whoever has installed it.
  api::Finding vmm{.subject = "microvm VMM", .detail = concat(name_of(vmm_))};
  if (no_firecracker_ && !driver(Vmm::kFirecracker).absence()) {
    vmm.verdict = api::Verdict::kLimited;
    vmm.detail += ", because " + no_firecracker_->detail;
  }

  const char* of_qemu = vsock_ ? "vsock" : "serial";
  const api::Finding transport{.subject = "microvm transport",
                               .detail = vmm_ == Vmm::kQemu ? of_qemu : firecracker::kTransport};
  co_return api::Findings{.findings = {finding, vmm, transport}};
}

}  // namespace cloche::microvm
