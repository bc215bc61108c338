// The suite `transfer`: files and trees, in and out. A target on throughput stands here as one on
// time, so half the speed is a ratio of 2.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "bench/bare_qemu.h"
#include "bench/memory.h"
#include "bench/raw_port.h"
#include "bench/scenarios.h"
#include "bench/spawn.h"
#include "bench/test_node.h"
#include "libs/http/tcp.h"
#include "libs/tree/tar.h"

namespace cloche::bench {
namespace {

namespace fs = std::filesystem;
namespace routes = api::routes;

constexpr const char* kBulkFile = "bulk";
constexpr std::int64_t kFilesPerGibibyte = 10'000;
constexpr std::int64_t kFilesPerFolder = 100;
constexpr std::int64_t kSmallFileBytes = 1024;
constexpr int kScale = 10;
constexpr int kExecs = 40;

void copy_socket_to_file(const Path& path, std::int64_t bytes) {
  const Fd listener = http::listen_tcp({.host = "127.0.0.1", .port = "0"});
  const Fd sender = http::connect_tcp(http::local_address(listener.get()));
  pollfd arrival{.fd = listener.get(), .events = POLLIN};
  ::poll(&arrival, 1, -1);

  auto sending = std::async(std::launch::async, send_bulk, sender.get(), bytes);
  receive_bulk(accept_connection(listener.get()).get(), open_file(path, O_WRONLY | O_CREAT).get(),
               bytes);
  sending.get();
}

void make_archive(const Path& archive, const Path& folder, std::int64_t files) {
  for (std::int64_t index = 0; index < files; ++index) {
    const Path parent = folder / concat(index / kFilesPerFolder);
    fs::create_directories(parent);
    send_bulk(open_file(parent / concat(index), O_WRONLY | O_CREAT, 0644).get(), kSmallFileBytes);
  }

  const Fd file = open_file(archive, O_WRONLY | O_CREAT);
  tree::pack(folder, [&file](std::string_view bytes) { write_blocking(file.get(), bytes); });
}

class Transfers {
 public:
  Transfers(std::string backend, const Plan& plan, Report& report)
      : backend_(std::move(backend)),
        rounds_(plan.rounds),
        bytes_(plan.mebibytes << 20),
        report_(&report),
        node_(backend_, R"({"keep_warm": false})"),
        sandbox_(decode<api::Sandbox>(node_.create())),
        client_(node_.address()) {
    note_accelerator(report, sandbox_);
  }

  void run() {
    const double before = resident_mebibytes(node_.pid());
    sandbox_.transport == "serial" ? measure_over_serial() : measure_against_socket();
    const Series growth{.name = "growth of the node",
                        .unit = "MiB",
                        .samples = {peak_mebibytes(node_.pid()) - before}};
    add(growth, nullptr, 32);

    measure_exec_meanwhile();
    measure_trees();
  }

 private:
  void add(const Series& measure, const Series* baseline, std::optional<double> target) {
    report_->results.push_back(compare(backend_, measure, baseline, target));
  }

  void upload(Client& client) const {
    client.upload(sandbox_.id, routes::kWriteFile, {.path = kBulkFile},
                  [this](const Sink& sink) { produce_bulk(bytes_, sink); });
  }

  // With a `file` of -1, the bytes are dropped.
  void download(Client& client, int file) const {
    client.download(sandbox_.id, routes::kReadFile, {.path = kBulkFile},
                    [file](const Source& source) {
                      for (std::string_view piece; !(piece = source()).empty();) {
                        write_blocking(file, file < 0 ? "" : piece);
                      }
                    });
  }

  void remove(const char* path) {
    client_.call(sandbox_.id, routes::kRemoveFile, {.path = path, .recursive = true});
  }

  void measure_against_socket() {
    Series plain{.name = "socket to file"};
    repeat(rounds_, [&] {
      const Path path = folder_ / kBulkFile;
      plain.time([&] { copy_socket_to_file(path, bytes_); });
      fs::remove(path);

      up_.time([&] { upload(client_); });
      down_.time([&] { download(client_, open_file(path, O_WRONLY | O_CREAT).get()); });
      fs::remove(path);
      remove(kBulkFile);
    });
    add(up_, &plain, 2);
    add(down_, &plain, 2);
  }

  void measure_over_serial() {
    const RawPort port(golden_of(node_.machines().at(0).back()));
    Series raw_up{.name = "raw port"};
    Series raw_down{.name = "raw port"};
    Series file_up{.name = "raw port to a file"};
    Series file_down{.name = "raw port from a file"};
    repeat(rounds_, [&] {
      raw_up.time([&] { port.transfer({bytes_, true, false}); });
      raw_down.time([&] { port.transfer({bytes_, false, false}); });
      file_up.time([&] { port.transfer({bytes_, true, true}); });
      file_down.time([&] { port.transfer({bytes_, false, true}); });

      up_.time([&] { upload(client_); });
      down_.time([&] { download(client_, -1); });
      remove(kBulkFile);
    });
    add(up_, &raw_up, 1 / 0.7);
    add(down_, &raw_down, 1 / 0.7);
    add(up_, &file_up, std::nullopt);
    add(down_, &file_down, std::nullopt);
  }

  Series time_execs(std::string name) {
    Series series{.name = std::move(name)};
    repeat(kExecs, [&] {
      std::string reply;
      series.time([&] { reply = node_.exec_true(sandbox_.id); });
      require_success(reply);
    });
    return series;
  }

  // `transfer` is repeated until the last exec is over.
  Series time_execs_during(std::string name, const std::function<void(Client&)>& transfer) {
    Pipe stop = make_pipe();
    auto load = std::async(std::launch::async, [&] {
      Client client = Client(node_.address()).with_cancel_fd(stop.reader.get());
      try {
        while (true) {
          transfer(client);
        }
      } catch (const Error& error) {
        if (error.code() != Code::kCancelled) {
          throw;
        }
      }
    });

    Fd until_here = std::move(stop.writer);
    time_execs("while the transfer gathers speed");
    Series series = time_execs(std::move(name));
    until_here.close();
    load.get();
    return series;
  }

  void measure_exec_meanwhile() {
    time_execs("while the caches warm up");
    const Series idle = time_execs("exec true, idle");
    add(time_execs_during("exec true during an upload", [this](Client& client) { upload(client); }),
        &idle, 3);

    upload(client_);
    add(time_execs_during("exec true during a download",
                          [this](Client& client) { download(client, -1); }),
        &idle, 3);
    remove(kBulkFile);
  }

  void time_push(Series& series, const Path& archive) {
    series.time([&] {
      client_.upload(
          sandbox_.id, routes::kPushTree, {.path = concat("tree-", ++trees_)},
          [&archive](const Sink& sink) { pour(open_file(archive, O_RDONLY).get(), sink); });
    });
  }

  // No tree is removed meanwhile, since ext4 is slow to make files where it has just deleted some.
  void measure_trees() {
    const std::int64_t files = std::max(kFilesPerFolder, (kFilesPerGibibyte * bytes_) >> 30);
    make_archive(folder_ / "small.tar", folder_ / "small", files);
    make_archive(folder_ / "large.tar", folder_ / "large", kScale * files);

    Series tar{.name = "tar x on the host"};
    Series small{.name = "push of small files"};
    repeat(rounds_, [&] {
      const Path target = folder_ / concat(tar.samples.size());
      fs::create_directory(target);
      tar.time([&] {
        spawn_and_wait(
            {find_program("tar").value_or("tar"), "xf", folder_ / "small.tar", "-C", target});
      });
      time_push(small, folder_ / "small.tar");
    });
    add(small, &tar, 2);

    Series large{.name = "push of ten times as many"};
    time_push(large, folder_ / "large.tar");
    add(large, &small, 1.25 * kScale);
  }

  std::string backend_;
  int rounds_;
  std::int64_t bytes_;
  Report* report_;
  TestNode node_;
  api::Sandbox sandbox_;
  Client client_;
  Scratch folder_;
  Series up_{.name = "upload"};
  Series down_{.name = "download"};
  int trees_ = 0;
};

}  // namespace

void measure_transfers(const std::string& backend, Plan plan, Report& report) {
  // A round takes seconds, and under emulation most of a minute.
  const int divisor = backend == "namespace" ? 2 : 4;
  plan.rounds = (plan.rounds + divisor - 1) / divisor;
  Transfers(backend, plan, report).run();
}

}  // namespace cloche::bench
