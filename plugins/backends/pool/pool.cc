// The `pool` backend. It stands in front of the others, and makes a create as cheap as it can be:
// a warm machine if one is waiting, else a clone of a golden snapshot, else a cold one.

#include <algorithm>
#include <list>
#include <set>

#include "cloche/api/commands.h"
#include "cloche/api/images.h"
#include "cloche/api/sandboxes.h"
#include "cloche/plugin.h"
#include "plugins/backends/pool/config.schema.h"
#include "plugins/backends/pool/shelf.h"

namespace cloche::pool {
namespace {

Task<api::Shape> resolve(api::SandboxSpec spec) {
  return call(api::sandboxes::kResolve, {.caller = {.admin = true}, .spec = std::move(spec)});
}

// That of a template has only its name, for now.
Task<api::Shape> shape_of(api::PoolConfig pool) {
  if (pool.template_name) {
    co_return api::Shape{.template_name = pool.template_name};
  }
  const api::SandboxSpec spec{.image = pool.image,
                              .backend = pool.backend,
                              .cpus = pool.cpus,
                              .memory_mb = pool.memory_mb,
                              .disk_mb = pool.disk_mb};
  co_return co_await resolve(spec);
}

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
    serve(api::pool::kRetune, &Pool::retune);
    serve(api::pool::kPause, &Pool::pause);
  }

  Task<> start() override {
    // One that is installed but cannot work on this host is no mistake in the config.
    const api::NodeInfo node = co_await call(api::node::kInfo, kNothing);
    for (const api::PluginStatus& plugin : node.plugins) {
      if (std::ranges::count(plugin.provides, api::backend::kInterface) > 0) {
        backends_.push_back(plugin.name);
      }
    }
    check(config_.pools);
  }

  Task<> ready() override {
    const std::vector<std::string> image_stores = co_await providers_of(api::images::kInterface);
    has_images_ = !image_stores.empty();
    for (const api::PoolConfig& pool : config_.pools) {
      // Without stock or warm-up a pool changes nothing, and resolving it may cost a probe.
      if (config_.keep_warm || !pool.warmup.empty()) {
        ++unresolved_;
        tasks().spawn(add_configured(pool));
      }
    }
  }

  Change prepare_reload(const api::Setup& setup) override {
    const auto fresh = decode<Config>(setup.config.text);
    check(fresh.pools);
    const auto commit = [this, fresh] {
      if (fresh.pools != config_.pools || fresh.idle_seconds != config_.idle_seconds) {
        config_.pools = fresh.pools;
        config_.idle_seconds = fresh.idle_seconds;
        tasks().spawn(discard(retune({.pools = fresh.pools})));
      }
    };
    return {.commit = commit, .needs_restart = fresh.keep_warm != config_.keep_warm};
  }

 private:
  void check(const std::vector<api::PoolConfig>& pools) const {
    for (const api::PoolConfig& pool : pools) {
      if (pool.backend && std::ranges::count(backends_, *pool.backend) == 0) {
        throw Error(Code::kInvalidArgument,
                    concat("a pool names the unknown backend ", quote(*pool.backend), "; ",
                           suggest(*pool.backend, backends_)));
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
      if (std::ranges::any_of(pool.warmup, [](const auto& argv) { return argv.empty(); })) {
        throw Error(Code::kInvalidArgument, "a pool has an empty warm-up command");
      }
    }
  }

  Task<> add_configured(api::PoolConfig pool) {
    try {
      const api::Shape shape = co_await shape_of(pool);
      if (shelf_like(shape) != nullptr) {
        throw Error(Code::kInvalidArgument, "an earlier pool has the same shape");
      }
      stock(shape, pool);
    } catch (const Error& error) {
      log(error.code() == Code::kCancelled ? CLOCHE_LOG_DEBUG : CLOCHE_LOG_ERROR,
          "leaving out the pool ", encode(pool), ": ", error.what());
    }

    --unresolved_;
    resolved_.notify();
  }

  // Nothing changes unless all of them can be had.
  Task<api::PoolStatuses> retune(api::PoolConfigs asked) {
    check(asked.pools);
    while (unresolved_ > 0) {
      co_await resolved_.wait();
    }
    std::vector<api::Shape> shapes;
    for (const api::PoolConfig& pool : asked.pools) {
      const api::Shape shape = co_await shape_of(pool);
      if (std::ranges::count(shapes, shape) > 0) {
        throw Error(Code::kInvalidArgument, "two of the pools have the same shape");
      }
      shapes.push_back(shape);
    }

    std::set<const Shelf*> kept;
    for (auto shape = shapes.begin(); api::PoolConfig & pool : asked.pools) {
      if (const Shelf* shelf = shelf_like(*shape);
          asked.keep_others && pool.warmup.empty() && shelf != nullptr) {
        pool.warmup = shelf->recipe().warmup;
      }
      kept.insert(&stock(*shape++, pool));
    }
    for (Shelf& shelf : shelves_) {
      if (!asked.keep_others && !kept.contains(&shelf)) {
        shelf.retire();
      }
    }
    co_return co_await status(kNothing);
  }

  Shelf& stock(const api::Shape& shape, const api::PoolConfig& pool) {
    Shelf* shelf = shelf_like(shape);
    if (shelf == nullptr) {
      shelf = &shelves_.emplace_back(shape, maker_, tasks());
      shelf->pause(is_paused_);
    }

    const Stock stock{.warm = pool.warm,
                      .warm_max = pool.warm_max.value_or(pool.warm),
                      .idle = seconds(config_.idle_seconds)};
    shelf->retune(pool.warmup, config_.keep_warm ? stock : Stock());
    if (pool.template_name) {
      tasks().spawn(refresh({.name = *pool.template_name}));
    }
    return *shelf;
  }

  Task<> pause(api::PoolPause asked) {
    is_paused_ = asked.paused;
    for (Shelf& shelf : shelves_) {
      shelf.pause(is_paused_);
    }
    co_return;
  }

  Task<> refresh(api::TemplateChange change) {
    const api::Shape none{.template_name = change.name};
    Shelf* shelf = shelf_like(none);
    if (shelf == nullptr) {
      co_return;
    }

    try {
      const api::SandboxSpec spec{.template_name = change.name};
      shelf->change_shape(co_await refreshing_.run(resolve(spec)));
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

  // The same, but a template's is found whatever its snapshot is.
  Shelf* shelf_like(const api::Shape& shape) {
    const auto found = std::ranges::find_if(shelves_, [&](const Shelf& shelf) {
      return shape.template_name && shelf.recipe().shape.template_name == shape.template_name;
    });
    return found == shelves_.end() ? shelf_for(shape) : &*found;
  }

  Config config_;
  Maker maker_;
  std::vector<std::string> backends_{"auto"};
  bool has_images_ = false;
  bool is_paused_ = false;
  std::list<Shelf> shelves_;  // One that is retired stays, and is used again for its shape.
  int unresolved_ = 0;
  Signal resolved_;
  Turnstile refreshing_{1};
};

}  // namespace
}  // namespace cloche::pool

CLOCHE_PLUGIN(cloche::pool::Pool);
