#include "plugins/tools/python/environments.h"

#include <algorithm>
#include <ranges>

#include "cloche/api/images.h"
#include "plugins/tools/python/versions.h"

namespace cloche::python {
namespace {

constexpr std::int64_t kMaxBuilders = 4;

Task<std::string> image_digest_of(const api::ToolContext& context) {
  const api::Shape shape = co_await tools::shape_of(context.caller, context.sandbox);
  const api::ImageName name{.name = shape.image};
  api::Image image = co_await call(api::images::kResolve, name);
  co_return std::move(image.digest);
}

Task<> look_around(const Builder& builder, Survey& survey) {
  const std::vector<std::string> python{"python3", "-I", "-S", "-c",
                                        "import sys; print(sys.version.split()[0])"};
  const std::vector<std::string> uname{"uname", "-srm"};
  const std::vector<std::string> uv{builder.uv_program(), "--version"};
  const std::vector<std::string> list{builder.uv_program(), "python", "list", "--all-versions",
                                      "--output-format=json"};
  survey.python3 = co_await builder.ask(python);
  survey.uv = co_await builder.ask(uv);

  const std::optional<std::string> platform = co_await builder.ask(uname);
  survey.platform = platform.value_or("Linux");

  const std::optional<std::string> pythons = co_await builder.ask(list);
  survey.pythons = decode<std::vector<UvPython>>(pythons.value_or("[]"));
  std::erase_if(survey.pythons, [](const UvPython& one) {
    return !one.path && (one.implementation != "cpython" || one.variant != "default");
  });
}

std::optional<UvPython> find_python(const Survey& survey, const Specifiers& wanted) {
  if (survey.python3 && wanted.admits(*survey.python3)) {
    return UvPython{.version = *survey.python3, .path = "python3"};
  }
  for (const bool installed : {true, false}) {
    for (const UvPython& python : survey.pythons) {
      if (python.path.has_value() == installed && wanted.admits(python.version)) {
        return python;
      }
    }
  }
  return std::nullopt;
}

Task<> install_interpreter(const Builder& builder, const Layers& layers, const Layer& draft,
                           const UvPython& python) {
  const std::vector<std::string> install{"python", "install", "--install-dir=" + draft.target(),
                                         "--", python.key};
  const std::string purpose = concat("fetch Python ", python.version,
                                     " (plugins.python.python_mirror can name another source)");
  co_await builder.uv(install, purpose);
  co_await layers.pull(builder.box(), draft);
}

Task<> install_packages(const Builder& builder, const Layers& layers, const Layer& draft,
                        const std::string& interpreter, const Needs& needs) {
  const std::vector<std::string> create{
      "venv",        "--quiet", "--no-project", "--no-python-downloads", "--python=" + interpreter,
      draft.target()};
  co_await builder.uv(create, "make a virtual environment");

  std::vector<std::string> install{"pip", "install", "--python=" + draft.target()};
  install.insert(install.end(), needs.uv_options.begin(), needs.uv_options.end());
  install.emplace_back("--");
  install.insert(install.end(), needs.requirements.begin(), needs.requirements.end());
  co_await builder.uv(install, "install the dependencies");

  // Scripts cannot write bytecode, so it is made here, in a form that ignores the times of files.
  // Not by uv: it would start the new environment's Python, which runs the .pth files of packages.
  std::vector<std::string> compile{interpreter, "-I", "-S", "-m", "compileall", "-qq", "-j0"};
  compile.insert(compile.end(), {"--invalidation-mode=unchecked-hash", draft.target() + "/lib"});
  co_await builder.ask(compile);
  co_await layers.pull(builder.box(), draft);
}

}  // namespace

std::vector<LayerPtr> Environment::layers() const {
  std::vector<LayerPtr> all{fetched, packages};
  std::erase(all, nullptr);
  return all;
}

std::string Environment::python() const {
  return packages ? packages->target() + "/bin/python" : interpreter;
}

Environments::Environments(const api::Setup& setup, const Config& config)
    : config_(&config),
      layers_(setup, config.cache_mb << 20),
      modules_(read_file(Path(setup.support_dir) / "python.tar")),
      builders_(kMaxBuilders) {}

Task<Environment> Environments::choose(tools::Run& run,
                                       std::optional<std::string> requires_python) {
  Environment environment;
  environment.image_digest = co_await image_digest_of(run.context);
  if (!requires_python && !config_->python_version) {
    co_return environment;
  }

  const Survey* found = co_await survey(run);
  const UvPython python = pick(*found, requires_python);
  if (python.path) {
    environment.interpreter = *python.path;
  } else {
    environment.fetched = co_await fetch(run, python, environment.image_digest);
    environment.interpreter =
        concat(environment.fetched->target(), "/", python.key, "/bin/python3");
  }
  co_return environment;
}

Task<Environment> Environments::prepare(tools::Run& run, const Needs& needs) {
  Environment environment = co_await choose(run, needs.requires_python);
  if (needs.requirements.empty()) {
    co_return environment;
  }

  const Layers::Fill fill = [&](const Layer& draft) {
    run.progress.report(concat("Installing ", join(needs.requirements, ", "), "\n"));
    return build(run, environment.layers(), [&](const Builder& builder) {
      return install_packages(builder, layers_, draft, environment.interpreter, needs);
    });
  };
  const std::vector<std::string> recipe{"packages",
                                        run.context.tenant.value_or(""),
                                        environment.image_digest,
                                        environment.interpreter,
                                        encode(needs.uv_options),
                                        encode(needs.requirements)};
  environment.packages = co_await layers_.obtain(encode(recipe), fill);
  co_return environment;
}

Task<LayerPtr> Environments::fetch(tools::Run& run, UvPython python, std::string image) {
  const Layers::Fill fill = [&](const Layer& draft) {
    run.progress.report(concat("Fetching Python ", python.version, "\n"));
    return build(run, {}, [&](const Builder& builder) {
      return install_interpreter(builder, layers_, draft, python);
    });
  };

  // The image's own uv and certificates fetched it, so another image does not get it.
  const std::vector<std::string> recipe{
      "interpreter", run.context.tenant.value_or(""),     image,
      python.key,    config_->python_mirror.value_or(""), config_->python_downloads.value_or("")};
  co_return co_await layers_.obtain(encode(recipe), fill);
}

Task<> Environments::build(tools::Run& run, std::vector<LayerPtr> under, Builder::Work work) {
  Builder::Order order{.spec = Builder::spec_for(run.context, *config_)};
  const Mounting mounting = co_await mounting_for(run.context.caller, order.spec, std::move(under));
  order.mounts = mounting.mounts;
  co_await builders_.run(Builder::employ(run, *config_, order, std::move(work)));
}

Task<Mounting> Environments::mounting_for(api::Caller caller, api::SandboxSpec spec,
                                          std::vector<LayerPtr> layers) const {
  Mounting mounting;
  for (const LayerPtr& layer : layers) {
    api::Mount mount{.source = layer->tree(), .target = layer->target()};
    const tools::Placement placement = co_await tools::Placement::of(caller, spec);
    if (!placement.backend.capabilities.mounts) {
      const LayerPtr packed = co_await layers_.packed(layer);
      mount.erofs = packed->erofs();
      mounting.held.push_back(packed);
    }
    mounting.mounts.push_back(std::move(mount));
  }
  co_return mounting;
}

Task<> Environments::copy_into(const tools::Box& box, const Environment& environment) const {
  for (const LayerPtr& layer : environment.layers()) {
    const api::StatQuery query{.path = layer->target()};
    try {
      co_await box.operate(api::files::kStat, query);
      continue;
    } catch (const Error& error) {
      if (error.code() != Code::kNotFound) {
        throw;
      }
    }
    co_await layers_.push(box, *layer);
  }
}

Task<> Environments::push_modules(const tools::Box& box) const {
  return box.push_tree({.path = kModuleFolder, .user = "0"}, modules_);
}

Task<const Survey*> Environments::survey(tools::Run& run) {
  // A tenant can reach into its builder, so what that says must be for no other.
  const std::string image = co_await image_digest_of(run.context);
  const std::string key = concat(run.context.tenant.value_or(""), "/", image);

  // If uv could not list its interpreters, as when the operator's list was out of reach, ask again.
  const auto known = surveys_.find(key);
  if (known == surveys_.end() || (known->second.uv && known->second.pythons.empty())) {
    // It is to describe the scripts' sandboxes, and needs a network only for the operator's list.
    Builder::Order order{.spec = Builder::spec_for(run.context, *config_)};
    order.spec.backend = run.context.sandbox.backend;
    if (!config_->python_downloads) {
      order.spec.egress.reset();
    }

    Survey found;
    const Builder::Work work = [&](const Builder& builder) { return look_around(builder, found); };
    co_await Builder::employ(run, *config_, order, work);
    surveys_.insert_or_assign(key, std::move(found));
  }
  co_return &surveys_.at(key);
}

UvPython Environments::pick(const Survey& survey,
                            const std::optional<std::string>& requires_python) const {
  const Specifiers usual = Specifiers::parse_request(config_->python_version.value_or(""));
  const Specifiers wanted = requires_python ? Specifiers::parse(*requires_python) : usual;

  std::optional<UvPython> python = find_python(survey, usual);
  if (!python || !wanted.admits(python->version)) {
    python = find_python(survey, wanted);
  }
  if (!python) {
    throw Error(
        Code::kInvalidArgument,
        concat("no Python matches ", requires_python ? "requires-python " : "--python-version ",
               quote(wanted.text()), ": the image has ", survey.python3.value_or("none"), ", and ",
               survey.uv ? "uv knows of none to fetch" : "no uv to fetch one",
               "; ask for another version"));
  }
  return *python;
}

}  // namespace cloche::python
