// Chooses between KVM and emulation. A /dev/kvm that opens proves little: on some hosts it makes
// vCPUs that cannot run a kernel, and hangs. So a guest has to boot, under a deadline.
#include <unistd.h>

#include "cloche/cache.h"
#include "libs/crypto/crypto.h"
#include "libs/frames/frames.h"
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

}  // namespace

Task<Accelerator> MicrovmBackend::accelerator() {
  if (!accelerator_) {
    co_await shared_work_.join("accelerator", choose_accelerator());
  }
  if (no_kvm_ && config_.accelerator == AcceleratorSetting::kKvm) {
    throw Error(Code::kUnsupported, concat("plugins.microvm.accelerator is kvm, but ",
                                           no_kvm_->detail, "; ", no_kvm_->fix));
  }
  co_return accelerator_.value();
}

Task<> MicrovmBackend::choose_accelerator() {
  if (config_.accelerator == AcceleratorSetting::kTcg) {
    no_kvm_ = limited("the config asks for emulation", "remove plugins.microvm.accelerator");
  } else if (::access("/dev/kvm", R_OK | W_OK) != 0) {
    const int cause = errno;
    no_kvm_ = limited(concat("the node ", Error::os(cause, "use /dev/kvm").what()),
                      cause == ENOENT ? "turn on virtualization for this machine"
                                      : "join the group kvm, and log in again");
  } else {
    if (const auto draft = co_await CacheDraft::unless_present(probe_entry())) {
      const ProbeResult result = co_await probe_kvm();
      replace_file(draft->folder() / kResultFile, encode(result));
      co_await draft->publish(probe_entry());
    }
    if (const auto result = decode<ProbeResult>(read_file(probe_entry() / kResultFile));
        !result.works) {
      no_kvm_ = limited(concat("no guest boots under this host's KVM: ", result.detail),
                        concat("use a host with hardware virtualization; to probe again, remove ",
                               probe_entry()));
    }
  }
  accelerator_ = no_kvm_ ? Accelerator::kTcg : Accelerator::kKvm;
}

Task<ProbeResult> MicrovmBackend::probe_kvm() {
  VmPlan plan{
      .hardware = {.accelerator = Accelerator::kKvm, .cpus = 1, .memory_mb = kProbeMemoryMb}};
  plan.boot = co_await kernel_.boot(Accelerator::kKvm, "probe");

  log(CLOCHE_LOG_NOTICE, "checking whether a guest boots under KVM; this happens once");
  const auto prepare = [&](const Path& folder) { return driver_->prepare(plan, folder).order; };
  const std::string handle = co_await launch(prepare);

  ProbeResult result;
  try {
    result.detail =
        co_await within(seconds(config_.probe_seconds),
                        concat("it had not started after ", encode(config_.probe_seconds), " s"),
                        until_ended(handle));
    result.works = result.detail.find(kProbeAnswer) != std::string::npos;
  } catch (const Error& error) {
    if (error.code() == Code::kCancelled) {
      throw;
    }
    result.detail = error.what();
  }
  co_await end_jail(handle);

  log(CLOCHE_LOG_NOTICE,
      result.works
          ? "it does, so `auto` takes the microvm backend"
          : "it does not, so microVMs are emulated, and `auto` takes the namespace backend");
  co_return result;
}

Task<api::Findings> MicrovmBackend::examine(api::Empty /*nothing*/) {
  co_await accelerator();

  api::Finding finding =
      no_kvm_.value_or(api::Finding{.subject = "microvm", .detail = "a guest boots under KVM"});
  if (no_kvm_) {
    finding.detail = concat("guests are emulated, which is slow, because ", finding.detail);
  }
  api::Findings report;
  report.findings.push_back(std::move(finding));
  report.findings.push_back(
      {.subject = "microvm transport", .detail = vsock_ ? "vsock" : "serial"});
  co_return report;
}

Path MicrovmBackend::probe_entry() const {
  return Path(setup().cache_dir) / "probes/v1" /
         sha256(concat(host_identity(), driver_->identity(), encode(config_.probe_seconds)))
             .substr(0, 16);
}

}  // namespace cloche::microvm
