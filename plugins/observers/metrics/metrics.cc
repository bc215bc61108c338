// The `metrics` plugin: the node's figures for Prometheus. No label holds a caller's text, so their
// number is bounded by the config.

#include "cloche/api/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "cloche/api/events.h"
#include "cloche/api/service.h"
#include "cloche/caller.h"
#include "cloche/plugin.h"

namespace cloche::metrics {
namespace {

using prometheus::Labels;

constexpr std::array kBucketSeconds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005,
                                    0.01,   0.025,   0.05,   0.1,   0.25,   0.5,
                                    1.0,    2.5,     5.0,    10.0,  60.0};

template <class Builder>
auto& family(Builder builder, prometheus::Registry& registry, const char* name, const char* help) {
  return builder.Name(concat("cloche_", name)).Help(help).Register(registry);
}

// What is read afresh for each scrape, so that a pool or a tenant that has gone leaves nothing.
class Readings {
 public:
  void add(const api::Nodes& all) {
    const api::NodeStatus& node = *std::ranges::find(all.nodes, all.node, &api::NodeStatus::name);
    const char* by_state = "Sandboxes on this node.";
    gauge("sandboxes", by_state, node.holdings.running, {{"state", "running"}});
    gauge("sandboxes", by_state, node.holdings.sandboxes - node.holdings.running,
          {{"state", "asleep"}});
    gauge("memory_reserved_bytes", "Reserved by sandboxes.", node.holdings.memory_mb << 20);
    gauge("memory_limit_bytes", "What sandboxes may reserve.", node.max_memory_mb << 20);
    gauge("creates_queued", "Creates that wait for room.", node.queued);
    gauge("draining", "1 while the node takes no new sandbox.", node.draining ? 1 : 0);
    for (const api::PoolStatus& pool : node.pools) {
      add(pool);
    }
    if (all.connected) {
      gauge("cluster_nodes", "Members of the cluster.", std::ssize(all.nodes));
      gauge("cluster_connected", "1 while the cluster's ledger is in reach.",
            *all.connected ? 1 : 0);
    }
  }

  void add(const api::Tenant& tenant) {
    const Labels labels{{"tenant", tenant.name}};
    gauge("tenant_sandboxes", "Across the cluster.", tenant.holdings.sandboxes, labels);
    gauge("tenant_memory_bytes", "Across the cluster.", tenant.holdings.memory_mb << 20, labels);
    gauge("tenant_storage_bytes", "Across the cluster.", tenant.holdings.storage_bytes, labels);
  }

  [[nodiscard]] std::vector<prometheus::MetricFamily> collect() const {
    return registry_.Collect();
  }

 private:
  void add(const api::PoolStatus& pool) {
    const api::Shape& shape = pool.shape;
    const Labels labels{{"backend", shape.backend},
                        {"image", shape.image},
                        {"template", shape.template_name.value_or("")},
                        {"cpus", concat(shape.cpus)},
                        {"memory_mb", concat(shape.memory_mb)},
                        {"disk_mb", concat(shape.disk_mb)}};
    gauge("pool_warm", "Sandboxes that wait in a pool.", pool.warm, labels);
    gauge("pool_target", "How many a pool means to have.", pool.target, labels);
    counter("pool_hits_total", "Creates that found a warm sandbox.", pool.hits, labels);
    counter("pool_misses_total", "Creates that found their pool empty.", pool.misses, labels);
  }

  void gauge(const char* name, const char* help, std::int64_t value, const Labels& labels = {}) {
    family(prometheus::BuildGauge(), registry_, name, help)
        .Add(labels)
        .Set(static_cast<double>(value));
  }

  void counter(const char* name, const char* help, std::int64_t value, const Labels& labels) {
    family(prometheus::BuildCounter(), registry_, name, help)
        .Add(labels)
        .Increment(static_cast<double>(value));
  }

  prometheus::Registry registry_;
};

class Metrics : public Plugin {
 public:
  static constexpr auto kProvides = interfaces(api::metrics::kInterface, api::events::kInterface);

  explicit Metrics(const api::Setup& /*setup*/) {
    serve(api::metrics::kRender, &Metrics::render);
    serve(api::events::kNotify, &Metrics::notify);
    serve(api::events::kRecord, &Metrics::record);
  }

 private:
  Task<api::Exposition> render(api::Caller caller) {
    require_admin(caller);
    co_await call(api::service::kFlush, kNothing);
    const api::Nodes nodes = co_await call(api::service::kNodes, caller);
    const api::Tenants tenants = co_await call(api::service::kTenants, caller);

    Readings readings;
    readings.add(nodes);
    for (const api::Tenant& tenant : tenants.tenants) {
      readings.add(tenant);
    }
    const prometheus::TextSerializer serializer;
    co_return api::Exposition{.text = serializer.Serialize(registry_.Collect()) +
                                      serializer.Serialize(readings.collect())};
  }

  Task<> notify(api::SandboxEvent event) {
    events_->Add({{"type", event.type}, {"tenant", event.sandbox.tenant.value_or("")}}).Increment();
    co_return;
  }

  Task<> record(api::Operations all) {
    static const prometheus::Histogram::BucketBoundaries kBuckets(kBucketSeconds.begin(),
                                                                  kBucketSeconds.end());
    for (const api::Operation& one : all.operations) {
      const auto [series, is_new] =
          series_.try_emplace({one.operation, one.outcome, one.tenant.value_or("")});
      if (is_new) {
        series->second = {&operations_->Add({{"operation", one.operation},
                                             {"outcome", one.outcome},
                                             {"tenant", one.tenant.value_or("")}}),
                          &durations_->Add({{"operation", one.operation}}, kBuckets)};
      }
      series->second.first->Increment();
      series->second.second->Observe(one.duration_seconds);
    }
    co_return;
  }

  prometheus::Registry registry_;
  prometheus::Family<prometheus::Counter>* events_ = &family(
      prometheus::BuildCounter(), registry_, "sandbox_events_total", "What became of sandboxes.");
  prometheus::Family<prometheus::Counter>* operations_ =
      &family(prometheus::BuildCounter(), registry_, "operations_total",
              "What clients asked of this node.");
  prometheus::Family<prometheus::Histogram>* durations_ = &family(
      prometheus::BuildHistogram(), registry_, "operation_duration_seconds", "How long that took.");

  // Finding a series through the library makes a new one each time, and throws it away.
  std::map<std::array<std::string, 3>, std::pair<prometheus::Counter*, prometheus::Histogram*>>
      series_;
};

}  // namespace
}  // namespace cloche::metrics

CLOCHE_PLUGIN(cloche::metrics::Metrics);
