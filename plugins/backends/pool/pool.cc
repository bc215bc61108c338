// The `pool` backend. It stands in front of the others, and makes a create as cheap as it can be:
// a warm machine if one is waiting, else a clone of a golden snapshot, else a cold one.
#include <algorithm>
#include <list>

#include "cloche/api/commands.h"
#include "cloche/api/images.h"
#include "cloche/api/sandboxes.h"
#include "cloche/plugin.h"
#include "plugins/backends/pool/config.schema.h"
#include "plugins/backends/pool/shelf.h"

namespace cloche::pool {
namespace {

class Pool : public Plugin {
 public:
  using Config = pool::Config;
  static constexpr auto kProvides = interfaces(api::backend::kInterface, api::pool::kInterface);
  static constexpr auto kNeeds = interfaces(api::backend::kInterface, api::commands::kInterface);

  Pool(const api::Setup& setup, Config config)
      : config_(std::move(config)), maker_(setup.cache_dir, config_.keep_warm, tasks()) {
    serve(api::backend::kCreate, &Pool::create);
    serve(api::pool::kClaim, &Pool::claim);
    serve(api::pool::kRefresh, &Pool::refresh);
    serve(api::pool::kStatus, &Pool::status);
  }

  Task<> start() override {
    // One that is installed but cannot work on this host is no mistake in the config.
    const api::NodeInfo node = co_await call(api::node::kInfo, kNothing);
    std::vector<std::string> known{"auto"};
    for (const api::PluginStatus& plugin : node.plugins) {
      if (std::ranges::count(plugin.provides, api::backend::kInterface) > 0) {
        known.push_back(plugin.name);
      }
    }

    for (const PoolConfig& pool : config_.pools) {
      if (pool.backend && std::ranges::count(known, *pool.backend) == 0) {
        throw Error(Code::kInvalidArgument,
                    concat("a pool names the unknown backend ", quote(*pool.backend), "; ",
                           suggest(*pool.backend, known)));
      }
      if (pool.template_name && (pool.backend || pool.image || pool.cpus || pool.memory_mb ||
                                 pool.disk_mb || !pool.warmup.empty())) {
        throw Error(Code::kInvalidArgument,
                    concat("the pool of the template ", quote(*pool.template_name),
                           " takes only warm and warm_max; the rest comes from the template"));
      }
      if (pool.warm_max.value_or(pool.warm) < pool.warm) {
        throw Error(Code::kInvalidArgument,
                    concat("a pool's warm_max is below its warm of ", pool.warm));
      }
    }
  }

  Task<> ready() override {
    const std::vector<std::string> image_stores = co_await providers_of(api::images::kInterface);
    has_images_ = !image_stores.empty();

    for (const PoolConfig& pool : config_.pools) {
      // Without stock or warm-up a pool changes nothing, and resolving it may cost a probe.
      if (config_.keep_warm || !pool.warmup.empty()) {
        ++unresolved_;
        tasks().spawn(add_shelf(pool));
      }
    }
  }

 private:
  Task<> add_shelf(PoolConfig pool) {
    try {
      const api::SandboxSpec spec{.image = pool.image,
                                  .backend = pool.backend,
                                  .cpus = pool.cpus,
                                  .memory_mb = pool.memory_mb,
                                  .disk_mb = pool.disk_mb};
      Recipe recipe{.shape = {.template_name = pool.template_name}, .warmup = pool.warmup};
      if (!pool.template_name) {
        recipe.shape = co_await call(api::sandboxes::kResolve, spec);
      }
      if (shelf_for(recipe.shape) != nullptr ||
          shelf_of_template(pool.template_name.value_or("")) != nullptr) {
        throw Error(Code::kInvalidArgument, "an earlier pool has the same shape");
      }

      const Stock stock{.warm = pool.warm,
                        .warm_max = pool.warm_max.value_or(pool.warm),
                        .idle = seconds(config_.idle_seconds)};
      shelves_.emplace_back(std::move(recipe), config_.keep_warm ? stock : Stock(), maker_,
                            tasks());
      if (pool.template_name) {
        tasks().spawn(refresh({.name = *pool.template_name}));
      }
    } catch (const Error& error) {
      log(error.code() == Code::kCancelled ? CLOCHE_LOG_DEBUG : CLOCHE_LOG_ERROR,
          "leaving out the pool ", encode(pool), ": ", error.what());
    }
    --unresolved_;
    resolved_.notify();
  }

  Task<> refresh(api::TemplateChange change) {
    const api::Shape none{.template_name = change.name};
    Shelf* shelf = shelf_of_template(change.name);
    if (shelf == nullptr) {
      co_return;
    }

    try {
      const api::SandboxSpec spec{.template_name = change.name};
      shelf->change_shape(co_await refreshing_.run(call(api::sandboxes::kResolve, spec)));
    } catch (const Error& error) {
      const bool is_news = error.code() != Code::kNotFound && error.code() != Code::kCancelled;
      log(is_news ? CLOCHE_LOG_WARNING : CLOCHE_LOG_DEBUG, "the pool of the template ",
          quote(change.name), " stays empty: ", error.what());
      shelf->change_shape(none);
    }
  }

  Task<api::Claim> claim(api::Shape shape) {
    api::Claim claim;
    if (Shelf* shelf = shelf_for(shape)) {
      api::ImageDigest current;
      if (has_images_ && !shape.snapshot) {
        const api::ImageName name{.name = shape.image};
        current = co_await call(api::images::kCurrent, name);
        current.digest = current.digest.value_or("withdrawn");
      }
      claim.machine = shelf->take(current.digest);
    }
    co_return claim;
  }

  Task<api::Machine> create(api::MachineOrder order) {
    // A pool that is not known yet may have warm-up commands for this shape.
    while (unresolved_ > 0 && shelf_for(order.shape) == nullptr) {
      co_await resolved_.wait();
    }

    const Shelf* shelf = shelf_for(order.shape);
    const Recipe recipe = shelf != nullptr ? shelf->recipe() : Recipe{.shape = order.shape};
    co_return co_await maker_.make(recipe, order);
  }

  Task<api::PoolStatuses> status(api::Empty /*nothing*/) {
    api::PoolStatuses statuses;
    for (const Shelf& shelf : shelves_) {
      if (!shelf.is_idle()) {
        statuses.pools.push_back(shelf.status());
      }
    }
    co_return statuses;
  }

  Shelf* shelf_for(const api::Shape& shape) {
    const auto found = std::ranges::find_if(
        shelves_, [&](const Shelf& shelf) { return shelf.recipe().shape == shape; });
    return found == shelves_.end() ? nullptr : &*found;
  }

  Shelf* shelf_of_template(const std::string& name) {
    const auto found = std::ranges::find_if(
        shelves_, [&](const Shelf& shelf) { return shelf.recipe().shape.template_name == name; });
    return found == shelves_.end() ? nullptr : &*found;
  }

  Config config_;
  Maker maker_;
  bool has_images_ = false;
  std::list<Shelf> shelves_;
  int unresolved_ = 0;
  Signal resolved_;
  Turnstile refreshing_{1};
};

}  // namespace
}  // namespace cloche::pool

CLOCHE_PLUGIN(cloche::pool::Pool);
