#include "plugins/images/local/recipes.h"

#include <set>

#include "cloche/cache.h"
#include "cloche/concurrency.h"
#include "cloche/host.h"
#include "cloche/program.h"
#include "libs/crypto/crypto.h"
#include "libs/validation/validation.h"

namespace cloche::images {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBase = "base";
constexpr double kStepSeconds = 3600;

std::string digest_of_recipe(const Path& folder) {
  std::set<std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) {
      files.insert(concat(entry.path().lexically_relative(folder), " ", sha256(read_file(entry))));
    }
  }
  return sha256(encode(std::vector(files.begin(), files.end()))).substr(0, 16);
}

// Shipped recipes copy only single files.
Task<> perform(recipe::Step step, const tools::Box& box) {
  if (!step.command) {
    const bool runs = (fs::status(step.from).permissions() & fs::perms::owner_exec) != fs::perms();
    const api::NewFile file{.path = step.to, .user = "0", .mode = runs ? "755" : "644"};
    co_return co_await box.write_file(file, read_file(step.from));
  }

  step.command->timeout_seconds = kStepSeconds;
  const api::CommandResult result = co_await box.operate(api::commands::kExec, *step.command);
  recipe::require_success(step, result);
}

// The node's default may be emulation, under which a build would take many times as long.
Task<api::SandboxSpec> builder_spec(api::SandboxSpec spec) {
  spec.backend = "auto";
  spec.ttl_seconds = co_await tools::short_lease_seconds();
  const api::Caller admin{.admin = true};
  const tools::Placement placement = co_await tools::Placement::of(admin, spec);
  if (std::ranges::count(placement.backend.unenforced, "memory_mb") == 0) {
    spec.memory_mb = recipe::kBuilderMemoryMb;
  }
  if (std::ranges::count(placement.backend.unenforced, "disk_mb") == 0) {
    spec.disk_mb = api::Defaults().disk_mb;
  }
  co_return spec;
}

}  // namespace

Recipes::Recipes(const Path& folder, Names links, Store& store)
    : folder_(folder), links_(std::move(links)), store_(&store) {
  const std::string base = digest_of_recipe(folder / kBase);
  for (const fs::directory_entry& recipe : fs::directory_iterator(folder)) {
    const std::string name = recipe.path().filename();
    keys_[name] = concat(
        name, "-", name == kBase ? base : sha256(base + digest_of_recipe(recipe)).substr(0, 16));
  }
}

std::vector<std::string> Recipes::names() const {
  std::vector<std::string> all;
  all.reserve(keys_.size());
  for (const auto& [name, key] : keys_) {
    all.push_back(name);
  }
  return all;
}

std::optional<std::string> Recipes::find(const std::string& name) const {
  const auto key = keys_.find(name);
  return key == keys_.end() ? std::nullopt : links_.find(key->second);
}

Task<> Recipes::build(std::string name) {
  const std::string key = keys_.at(name);
  const auto draft = co_await CacheDraft::unless_present(links_.link_of(key));
  if (!draft) {
    co_return;
  }

  log(CLOCHE_LOG_NOTICE, "building the image ", quote(name),
      "; this happens once, and takes about a minute");
  try {
    const Path file = folder_ / name / recipe::kRecipeFile;
    Task<Held> building = fs::exists(file) ? build_in_sandbox(recipe::read_plan(file))
                                           : build_on_host(name, draft->folder(), draft->lock());
    const Held image = co_await building;
    links_.set(key, image.digest);
  } catch (const Error& error) {
    throw Error(error.code() == Code::kCancelled ? error.code() : Code::kImageUnavailable,
                concat("cannot build the image ", quote(name), ": ", error.what()));
  }
}

Task<Held> Recipes::build_on_host(std::string name, Path draft, int lock) {
  const std::vector<std::string> argv{folder_ / name / "build", draft};
  co_await run_program(argv, lock);
  co_return co_await store_->add(draft);
}

Task<Held> Recipes::build_in_sandbox(recipe::Plan plan) {
  api::CreateCall request{.caller = {.admin = true, .hops = 0}};
  request.spec = co_await builder_spec(plan.sandbox);
  const api::Sandbox sandbox = co_await call(api::sandboxes::kCreate, request);

  const tools::Box box(request.caller, sandbox.id);
  co_return co_await and_then(guarded(carry_out(plan, box), box.keep_alive()), box.discard());
}

Task<Held> Recipes::carry_out(const recipe::Plan& plan, const tools::Box& box) {
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    log(CLOCHE_LOG_NOTICE, "[", index + 1, "/", plan.steps.size(), "] ", plan.steps[index].title);
    co_await perform(plan.steps[index], box);
  }
  co_return co_await commit_sandbox(*store_, box, plan.image);
}

Task<Held> commit_sandbox(Store& store, tools::Box box, api::ImageSpec changes) {
  const api::Sandbox sandbox = co_await box.get();
  const api::ImageName name{.name = sandbox.image_digest.value_or(sandbox.image)};
  const api::Image base = co_await call(api::images::kResolve, name);

  api::ImageConfig config{.env = std::move(changes.env),
                          .workdir = changes.workdir.value_or(base.config.workdir),
                          .user = changes.user.value_or(base.config.user)};
  config.env.insert(base.config.env.begin(), base.config.env.end());
  validate_env(config.env);
  validate_path(config.workdir, R"("workdir")");
  validate_text(config.user, kMaxPathBytes, R"("user")");
  if (!config.workdir.starts_with('/')) {
    throw Error(Code::kInvalidArgument, R"("workdir" must be an absolute path)");
  }

  const auto pack = [&box](Fds sink) {
    return discard(box.operate(api::files::kPackRoot, kNothing, std::move(sink)));
  };
  co_return co_await store.receive(base, config, pack);
}

}  // namespace cloche::images
