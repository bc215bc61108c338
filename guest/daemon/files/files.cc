#include "guest/daemon/files/files.h"

#include <grp.h>
#include <sys/fsuid.h>

#include <filesystem>

#include "guest/daemon/account.h"

namespace cloche::guest {
namespace {

// Only the ids for files change, so the user can neither signal nor trace this worker meanwhile.
// gVisor has no such ids. The effective ones do there, since the real and saved ones stay root's.
class ActingAs {
 public:
  explicit ActingAs(const Account& account) : changed_(!account.is_root()) {
    if (changed_) {
      check(::setgroups(account.groups.size(), account.groups.data()), "set the groups");
      if (has_file_ids_) {
        ::setfsgid(account.gid);
        ::setfsuid(account.uid);
      } else {
        check(::setegid(account.gid), "become the user");
        check(::seteuid(account.uid), "become the user");
      }
    }
  }

  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;

  ~ActingAs() {
    if (!changed_) {
      return;
    }
    if (has_file_ids_) {
      ::setfsuid(0);
      ::setfsgid(0);
    } else if (::seteuid(0) < 0 || ::setegid(0) < 0) {
      ::_exit(1);
    }
    ::setgroups(0, nullptr);
  }

 private:
  bool changed_;
  bool has_file_ids_ = changed_ && ::setfsuid(0) != -1;
};

wire::Reply perform(const wire::FileRequest& request, HostStream& stream, const Guest& guest) {
  switch (request.operation_case()) {
    case wire::FileRequest::kRead:
      return send_file(request, stream, guest);
    case wire::FileRequest::kWrite:
      return receive_file(request, stream, guest);
    case wire::FileRequest::kStat:
      return describe_file(request.path(), request.stat().follow());
    case wire::FileRequest::kList:
      return list_folder(request, stream);
    case wire::FileRequest::kMakeFolder:
      return make_folder(request);
    case wire::FileRequest::kMove:
      return move_file(request);
    case wire::FileRequest::kRemove:
      return remove_file(request);
    case wire::FileRequest::kPushTree:
      return receive_tree(request, stream);
    case wire::FileRequest::kPullTree:
      return send_tree(request, stream);
    case wire::FileRequest::kMeasureTree:
      return measure_tree(request, stream);
    case wire::FileRequest::kSearch:
      return search_files(request, stream);
    case wire::FileRequest::kWatch:
      return watch_files(request, stream);
    default:
      throw_too_old();
  }
}

}  // namespace

wire::Reply serve_file_request(const wire::FileRequest& request, HostStream& stream,
                               const Guest& guest) {
  const ActingAs user(find_account(request.user()));
  try {
    return perform(request, stream, guest);
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error::os(error.code().value(), concat("use ", quote(error.path1().native())));
  }
}

}  // namespace cloche::guest
