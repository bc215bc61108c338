#include "guest/daemon/jobs/registry.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "cloche/claim.h"
#include "cloche/random.h"
#include "cloche/sockets.h"

namespace cloche::guest {
namespace {

constexpr const char* kJobsFolder = "/run/cloche/jobs";
constexpr const char* kRecordFile = "record";
constexpr const char* kSocketFile = "socket";

// Other users can reach the files of their own sessions, and nothing else.
constexpr mode_t kPassageOnly = 0711;

Fd dial(const std::string& id) {
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  try {
    if (std::ranges::all_of(id, is_plain)) {
      return connect_unix(Path(kJobsFolder) / id / kSocketFile);
    }
  } catch (const Error& error) {
    if (error.os_error() == EAGAIN) {
      throw;
    }
  }
  return {};
}

bool has_room() {
  const std::filesystem::directory_iterator folders(kJobsFolder);
  return std::cmp_less(std::distance(begin(folders), end(folders)), kMaxGuestJobs);
}

void make_room() {
  if (has_room()) {
    return;
  }

  // Listing clears away those whose supervisors were killed.
  const wire::Reply listing = list_jobs();
  const auto& jobs = listing.jobs().jobs();
  if (has_room()) {
    return;
  }

  const auto oldest = std::ranges::find_if(jobs, &wire::Job::spent);
  if (oldest == jobs.end()) {
    throw Error(Code::kNoCapacity,
                concat("the sandbox is at its limit of ", kMaxGuestJobs,
                       " running processes, terminals and sessions; delete one"));
  }
  dial(oldest->id());  // Hanging up without a word dismisses its supervisor.
  remove_tree(Path(kJobsFolder) / oldest->id());
}

}  // namespace

JobFolder::JobFolder() : path_(Path(kJobsFolder) / random_name()) {
  ::mkdir(kJobsFolder, kPassageOnly);

  // Not the folder itself, since claiming and sweeping lock that.
  const Fd turn = open_file(concat(kJobsFolder, ".lock"), O_RDONLY | O_CREAT);
  check(::flock(turn.get(), LOCK_EX), "lock ", kJobsFolder);
  make_room();

  claim_ = claim_new_folder(path_);
  listener_ = listen_unix(path_ / kSocketFile);
  check(::chmod(path_.c_str(), kPassageOnly), "open up ", path_);
}

void JobFolder::publish(const wire::Job& job) const {
  replace_file(path_ / kRecordFile, job.SerializeAsString());
}

void JobFolder::update(const wire::Job& job) const noexcept {
  try {
    publish(job);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cloche-guest: %s\n", error.what());
  }
}

wire::Reply list_jobs() {
  wire::Reply reply;
  auto& jobs = *reply.mutable_jobs()->mutable_jobs();

  sweep_unclaimed(kJobsFolder, "", remove_tree);
  std::error_code none_yet;
  for (const auto& folder : std::filesystem::directory_iterator(kJobsFolder, none_yet)) {
    if (const auto record = try_read_file(folder.path() / kRecordFile)) {
      jobs.Add()->ParseFromString(*record);
    }
  }

  std::ranges::sort(jobs.pointer_begin(), jobs.pointer_end(), {}, &wire::Job::started_unix_us);
  return reply;
}

void refer_to_job(const wire::Request& request, HostStream& stream) {
  const Fd supervisor = dial(request.job().id());
  if (!supervisor) {
    throw_no_such_job(request.job().id());
  }
  stream.hand_over(request, supervisor.get());
}

void throw_no_such_job(std::string_view id) {
  throw Error(Code::kNotFound,
              concat("the sandbox has no process, terminal or session ", quote(id)));
}

}  // namespace cloche::guest
