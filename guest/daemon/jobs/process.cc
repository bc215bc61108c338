// A background process, on pipes or on a terminal. Its output goes to a log, which any number of
// clients read. While one of them lags, the job waits, so that nobody who is attached sees a gap.
#include <unistd.h>

#include <algorithm>

#include "guest/daemon/jobs/jobs.h"
#include "guest/daemon/jobs/log.h"
#include "guest/daemon/jobs/supervisor.h"
#include "guest/daemon/launch.h"

namespace cloche::guest {
namespace {

class ProcessSupervisor : public Supervisor {
 public:
  explicit ProcessSupervisor(const Errand& errand) : Supervisor(errand) {}

  // Makes the stream that started the job its first reader, before any output is read.
  void attach(HostStream stream, const wire::Reply& started) {
    Client& client = clients().emplace_back(Client{.stream = std::move(stream)});
    client.stream.queue(FrameKind::kMessage, started.SerializeAsString());
    client.request.mutable_read_log()->set_follow(true);
    begin_reading(client);
    began_attached_ = true;
  }

 private:
  [[nodiscard]] bool is_terminal() const { return job().kind() == wire::Job::TERMINAL; }

  void begin(Client& client) override {
    if (client.request.has_read_log()) {
      begin_reading(client);
    } else if (client.request.has_write_input()) {
      begin_writing(client);
    } else if (client.request.has_resize() && is_terminal()) {
      require_running();
      resize_terminal(child().input, client.request.resize());
      client.answer(done());
    } else {
      refuse(client.request.has_resize() ? "a terminal" : "a session");
    }
  }

  void advance(Client& client) override {
    client.request.has_read_log() ? read(client) : write(client);
  }

  void pump() override {
    if (make_room()) {
      log_.append(FrameKind::kData, read_pipe(child().output));
      log_.append(FrameKind::kErrorOutput, read_pipe(child().errors));
    }
  }

  void add_interest(Interest& interest) override {
    if (make_room()) {
      interest.add(child().output, POLLIN);
      interest.add(child().errors, POLLIN);
    }

    for (const Client& client : clients()) {
      if (client.answered || client.stream.has_unsent()) {
        continue;
      }
      if (client.request.has_read_log() && (client.position < log_.end() || client.job_then)) {
        interest.wake_at(Clock::now());
      } else if (!client.input.empty()) {
        interest.add(child().input, POLLOUT);
      }
    }
  }

  void on_end() override {
    drain_pipe(child().output, [this](auto bytes) { log_.append(FrameKind::kData, bytes); });
    drain_pipe(child().errors, [this](auto bytes) { log_.append(FrameKind::kErrorOutput, bytes); });
    close_input();
  }

  // A terminal has only the one line, and closing that hangs it up.
  void close_input() {
    child().input.close();
    if (is_terminal()) {
      child().output.close();
    }
  }

  void on_leave(Client& client) override {
    if (began_attached_ && client.request.read_log().follow()) {
      remove_once_spent();
    }
    if (client.request.read_log().hang_up_on_close() && client.began) {
      close_input();
      hang_up();
    }
  }

  bool make_room() {
    std::uint64_t needed = log_.end();
    for (const Client& client : clients()) {
      if (client.request.has_read_log() && !client.answered) {
        needed = std::min(needed, client.position);
      }
    }
    return log_.trim(needed);
  }

  void begin_reading(Client& client) {
    const std::uint64_t offset = client.request.read_log().offset();
    if (offset > log_.end()) {
      throw Error(Code::kInvalidArgument,
                  concat("the offset ", offset, " is past the log's end, which is ", log_.end()));
    }
    client.position = std::max(offset, log_.begin());
    client.stream.queue_began(client.position);
    client.began = true;
  }

  // It reads up to where the log stood when it came or, if it follows, when the job ended.
  void read(Client& client) {
    if (!client.job_then && (job().has_exit() || !client.request.read_log().follow())) {
      client.job_then = job();
      client.limit = log_.end();
    }

    const std::uint64_t limit = client.job_then ? client.limit : log_.end();
    for (std::size_t queued = 0; client.position < limit && queued < kChunkSize;) {
      if (queued == 0 && client.stream.has_unsent()) {
        return;
      }
      const Frame chunk = log_.read(client.position);
      const std::string_view bytes = chunk.payload.substr(0, limit - client.position);
      client.stream.queue(chunk.kind, bytes);
      client.position += bytes.size();
      queued += bytes.size();
    }

    if (client.job_then && client.position == limit) {
      client.answer(reply_with(*client.job_then));
    }
  }

  void begin_writing(Client& client) const {
    const auto& order = client.request.write_input();
    if (order.close() && is_terminal()) {
      throw Error(Code::kInvalidArgument, "a terminal's input cannot be closed; send it Ctrl-D");
    }
    if (order.offset() > written_) {
      throw Error(Code::kConflict,
                  concat("the offset ", order.offset(), " would leave a gap; the input so far has ",
                         written_, " bytes"));
    }
    client.position = order.offset();
  }

  void write(Client& client) {
    const auto& order = client.request.write_input();
    for (int turn = 0; turn < kWritesPerTurn || client.input.empty(); ++turn) {
      if (client.input.empty()) {
        const std::optional<Frame> frame = client.stream.try_receive();
        client.wants_data = !frame;
        if (!frame) {
          return;
        }
        if (frame->kind == FrameKind::kEnd) {
          finish_writing(client);
          return;
        }
        client.input = frame->payload;
        continue;
      }

      // A retry may overlap what came before it.
      const std::uint64_t repeated = order.has_offset() ? written_ - client.position : 0;
      const std::size_t taken =
          repeated > 0 ? std::min(repeated, client.input.size()) : give(client.input);
      if (taken == 0) {
        return;
      }
      client.input.remove_prefix(taken);
      client.position += taken;
    }
  }

  std::size_t give(std::string_view bytes) {
    require_running();
    const ssize_t size = ::write(child().input.get(), bytes.data(), bytes.size());
    if (size < 0 && errno != EAGAIN) {
      throw Error(Code::kConflict, concat("the stdin of ", job().id(), " is closed"));
    }
    written_ += std::max<ssize_t>(size, 0);
    return std::max<ssize_t>(size, 0);
  }

  void finish_writing(Client& client) {
    if (client.request.write_input().close()) {
      child().input.close();
    }
    wire::Reply reply;
    reply.mutable_transferred()->set_size(written_);
    client.answer(reply);
  }

  static constexpr int kWritesPerTurn = 32;

  Log log_;
  std::uint64_t written_ = 0;
  bool began_attached_ = false;
};

// The command's own stdin, whole, so that starting it never waits for it to read.
Fd receive_input_file(HostStream& stream) {
  std::string input;
  for (std::string_view piece; !(piece = stream.receive_data()).empty();) {
    input += piece;
  }
  return make_memory_file("stdin", input);
}

}  // namespace

wire::Reply start_process(const wire::StartJob& request, const Errand& errand) {
  const Fd input_file = request.exec().has_stdin() ? receive_input_file(errand.stream) : Fd();
  wire::Exec command = request.exec();
  command.set_has_stdin(!input_file);

  auto supervisor = std::make_unique<ProcessSupervisor>(errand);
  Child child = request.kind() == wire::Job::TERMINAL
                    ? launch_in_terminal(command, request.window(), errand.guest)
                    : launch(command, errand.guest, input_file);
  wire::Reply reply = supervisor->adopt(std::move(child), request);
  if (request.attached()) {
    supervisor->attach(errand.stream.release(), reply);
  }
  errand.resident = std::move(supervisor);
  return reply;
}

}  // namespace cloche::guest
