#include "core/host/host.h"

#include <algorithm>

#include "cloche/host.h"
#include "core/host/log.h"

namespace cloche::core {
namespace {

Host* current = nullptr;

constexpr cloche_host kTable{
    .size = sizeof(cloche_host),
    .call =
        [](const char* target, const char* interface, const char* method,
           const cloche_message* request, cloche_reply_fn on_reply, void* context) {
          return current->router().call(target, interface, method, *request, on_reply, context);
        },
    .complete =
        [](cloche_operation call, cloche_status status, const cloche_message* reply) {
          current->router().complete(call, status, *reply);
        },
    .cancel =
        [](cloche_operation operation) {
          if (!current->router().cancel(operation)) {
            current->loop().cancel(operation);
          }
        },
    .wait_fd =
        [](int fd, cloche_readiness readiness, cloche_wake_fn on_wake, void* context) {
          return current->loop().wait_fd(fd, readiness, on_wake, context);
        },
    .wait_time =
        [](std::uint64_t nanoseconds, cloche_wake_fn on_wake, void* context) {
          const std::chrono::nanoseconds length(std::min<std::uint64_t>(nanoseconds, INT64_MAX));
          return current->loop().wait_time(length, on_wake, context);
        },
    .post = [](cloche_work_fn work,
               void* context) { current->loop().post([work, context] { work(context); }); },
    .run_blocking = [](cloche_work_fn work, cloche_work_fn on_done,
                       void* context) { current->loop().run_blocking(work, on_done, context); },
    .log = write_log,
    .log_fields = write_log_fields,
};

}  // namespace

Host::Host() {
  current = this;
  attach_host(&kTable, "core");
}

Host::~Host() {
  current = nullptr;
}

}  // namespace cloche::core
