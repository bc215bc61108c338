// The suite `egress`: curl in a sandbox, against curl on the host, with the same HTTPS server.
#include <unistd.h>

#include <algorithm>

#include "bench/memory.h"
#include "bench/scenarios.h"
#include "bench/scratch.h"
#include "bench/test_node.h"
#include "bench/tls_origin.h"
#include "plugins/egress/proxy/config.schema.h"

namespace cloche::bench {
namespace {

constexpr const char* kName = "origin.test";
constexpr int kRequestsPerRound = 500;

std::vector<std::string> curl(const std::string& url) {
  return {"curl",
          "--silent",
          "--fail",
          "--output",
          "/dev/null",
          "--write-out",
          "%{http_code} %{time_total}\n",
          url};
}

// Of several requests, the first also makes the connection.
void add_times(Series& series, const std::string& output) {
  const std::vector<std::string_view> lines = split(output, "\n");
  if (lines.empty() ||
      !std::ranges::all_of(lines, [](auto line) { return line.starts_with("200 "); })) {
    throw Error(Code::kInternal,
                concat("curl failed for ", quote(series.name), ": ", quote(output)));
  }
  for (const std::string_view line : std::span(lines).subspan(lines.size() > 1 ? 1 : 0)) {
    series.samples.push_back(1000 * decode<double>(line.substr(line.find(' '))));
  }
}

class Egress {
 public:
  explicit Egress(const Plan& plan)
      : origin_(folder_ / "authority.pem", kName, plan.mebibytes << 20),
        node_("namespace", R"({"keep_warm": false})", {{"egress-proxy", {proxy_settings()}}}),
        client_(node_.address()) {}

  void run(int rounds, Report& report) {
    const std::string tunnelled = create({.allow = {{.host = kName}}});
    const std::string intercepted = create({.secrets = {"key"}});
    const std::string bulk = concat("https://", kName, ":", origin_.port(), "/bulk");
    const std::string small =
        concat("https://", kName, ":", origin_.port(), "/[0-", kRequestsPerRound, "]");

    Series direct_request{.name = "direct TLS request"};
    Series request{.name = "request with a secret"};
    repeat(rounds, [&] {
      add_times(direct_request, on_host(small));
      add_times(request, in_sandbox(intercepted, small));
    });

    const double before = resident_mebibytes(node_.pid());
    Series direct{.name = "direct connection"};
    Series tunnel{.name = "download through a tunnel"};
    Series read{.name = "download with a secret"};
    repeat((rounds + 1) / 2, [&] {
      add_times(direct, on_host(bulk));
      add_times(tunnel, in_sandbox(tunnelled, bulk));
      add_times(read, in_sandbox(intercepted, bulk));
    });
    const Series growth{.name = "growth of the node, egress",
                        .unit = "MiB",
                        .samples = {peak_mebibytes(node_.pid()) - before}};

    report.results.push_back(compare("namespace", request, &direct_request, 3));
    report.results.push_back(compare("namespace", tunnel, &direct, 2));
    report.results.push_back(compare("namespace", read, &direct, std::nullopt));
    report.results.push_back(compare("namespace", growth, nullptr, 32));
  }

 private:
  [[nodiscard]] std::string proxy_settings() const {
    replace_file(folder_ / "secret", to_hex(random_bytes(20)));
    const egress::Secret secret{.provider = "secrets-file",
                                .key = folder_ / "secret",
                                .hosts = {kName},
                                .ports = {std::stol(origin_.port())}};
    return encode(egress::Config{.secrets = {{"key", secret}},
                                 .allow_private = {"127.0.0.1:" + origin_.port()},
                                 .hosts = {{kName, {"127.0.0.1"}}},
                                 .extra_ca = folder_ / "authority.pem",
                                 .upstream_proxy = ""});
  }

  std::string create(const api::Egress& egress) {
    std::string id = decode<api::Sandbox>(node_.create()).id;
    client_.set_egress(id, egress);
    return id;
  }

  std::string in_sandbox(const std::string& id, const std::string& url) {
    return client_.exec(id, {.argv = curl(url)}).output;
  }

  [[nodiscard]] std::string on_host(const std::string& url) const {
    std::vector<std::string> argv = curl(url);
    argv.insert(argv.end(), {"--cacert", folder_ / "authority.pem", "--noproxy", "*", "--resolve",
                             concat(kName, ":", origin_.port(), ":127.0.0.1")});

    Pipe output = make_pipe();
    const Process process({.argv = argv, .fds = {-1, output.writer.get(), STDERR_FILENO}});
    output.writer.close();
    return read_to_end(output.reader.get());
  }

  Scratch folder_;
  TlsOrigin origin_;
  TestNode node_;
  Client client_;
};

}  // namespace

void measure_egress(const std::string& backend, Plan plan, Report& report) {
  // In an emulated VM, it would measure the emulation of TLS.
  if (backend == "namespace") {
    Egress(plan).run(plan.rounds, report);
  }
}

}  // namespace cloche::bench
