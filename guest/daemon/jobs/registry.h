// Where jobs are found. Each has a folder, /run/cloche/jobs/ID, that its supervisor has claimed.
// That holds its record, which anyone can list without waiting for it, and its socket.
#pragma once

#include <optional>
#include <string>

#include "cloche/files.h"
#include "guest/daemon/host_stream.h"

namespace cloche::guest {

class JobFolder {
 public:
  // At the limit, it displaces the oldest job of which nothing runs, or throws kNoCapacity.
  JobFolder();
  JobFolder(const JobFolder&) = delete;
  JobFolder& operator=(const JobFolder&) = delete;
  ~JobFolder() { withdraw(); }

  [[nodiscard]] std::string id() const { return path_.filename(); }
  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] int listener() const { return listener_.get(); }

  void publish(const wire::Job& job) const;

  // Never throws: a job goes on though its workload has removed the folder.
  void update(const wire::Job& job) const noexcept;

  // From now on nobody finds the job. Those who have dialled already can still be accepted.
  void withdraw() const { remove_tree(path_); }

 private:
  Path path_;
  Fd claim_;
  Fd listener_;
};

// Oldest first.
wire::Reply list_jobs();

// Gives the stream to the job's supervisor, which answers it.
void refer_to_job(const wire::Request& request, HostStream& stream);

[[noreturn]] void throw_no_such_job(std::string_view id);

}  // namespace cloche::guest
