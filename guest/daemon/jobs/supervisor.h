// A job is a command that outlives the stream that started it. The worker that started it stays on
// as its supervisor: its parent and subreaper, and the holder of its pipes. Other workers hand it
// the streams that concern the job, so a dropped connection or a new node changes nothing for it.
//
// It serves all those clients from one loop that never blocks. This class has what every kind of
// job shares: the loop, the record, signals, the timeout and removal.
#pragma once

#include <poll.h>

#include <list>
#include <vector>

#include "guest/daemon/child.h"
#include "guest/daemon/jobs/registry.h"
#include "guest/daemon/resident.h"

namespace cloche::guest {

class Supervisor : public Resident {
 public:
  // Takes over a child that has just been started, and announces the job.
  wire::Reply adopt(Child child, const wire::StartJob& request);

  void run() final;

 protected:
  // A stream from the host. If a function that is given one throws, that is its reply.
  struct Client {
    HostStream stream;
    wire::JobRequest request;
    bool answered = false;
    bool gone = false;
    bool wants_data = false;  // Set it to be woken when the host sends some.

    // For the kind of job to use.
    bool began = false;
    std::uint64_t position = 0;
    std::uint64_t limit = 0;
    std::string_view input;
    std::optional<Clock::time_point> deadline;
    std::optional<wire::Job> job_then;

    void answer(const wire::Reply& reply);
  };

  struct Interest {
    void add(const Fd& fd, short events);
    void wake_at(std::optional<Clock::time_point> time);

    std::vector<pollfd> fds;
    std::optional<Clock::time_point> deadline;
  };

  explicit Supervisor(const Errand& errand);

  [[nodiscard]] const wire::Job& job() const { return job_; }
  [[nodiscard]] const Guest& guest() const { return *guest_; }
  [[nodiscard]] const Path& folder() const { return folder_.path(); }
  Child& child() { return child_; }
  std::list<Client>& clients() { return clients_; }

  // Throws kConflict if the first process has ended.
  void require_running() const;

  // Throws kInvalidArgument: the request is for another kind of job.
  [[noreturn]] void refuse(std::string_view wanted) const;

  // Each returns when nothing of the job is left.
  void kill();
  void remove();

  void remove_once_spent() { removes_once_spent_ = true; }

  // Sends SIGHUP, and removes the job when what survives that has ended.
  void hang_up();

  static wire::Reply reply_with(const wire::Job& job);

 private:
  // Starts on a request that is not common to all jobs.
  virtual void begin(Client& client) = 0;

  // These do what can be done without waiting, and are called after every wake.
  virtual void advance(Client& client) = 0;
  virtual void pump() = 0;

  virtual void add_interest(Interest& interest) = 0;

  // The first process has ended, and job() says how.
  virtual void on_end() = 0;
  virtual void on_leave(Client& client) = 0;

  void wait();
  void accept_clients();
  void receive(Client& client);
  void signal(int number);
  void reap();
  void end(std::optional<int> status);

  template <class Work>
  static void attend(Client& client, Work work);

  const Guest* guest_;
  int child_signals_;
  JobFolder folder_;
  Stopwatch stopwatch_;
  Child child_;
  wire::Job job_;
  std::optional<Clock::time_point> deadline_;
  std::list<Client> clients_;
  bool removes_once_spent_ = false;
  bool removed_ = false;
};

}  // namespace cloche::guest
