// `cloche image build`: carries a recipe out in a fresh sandbox, and makes an image of that.
#include <algorithm>

#include "libs/recipe/recipe.h"
#include "sdk/cli/commands.h"
#include "sdk/cli/copier.h"
#include "sdk/cli/fresh_sandbox.h"
#include "sdk/cli/images.h"
#include "sdk/cli/streams.h"

namespace cloche::cli {
namespace {

namespace fs = std::filesystem;

// Stdout is kept for the result.
void perform(const recipe::Step& step, FreshSandbox& builder) {
  if (!step.command) {
    Copier(builder.client(), builder.id(), {.user = "0"}).push(step.from, step.to);
    return;
  }

  const CommandStreams streams{.on_output = write_error_output,
                               .on_error_output = write_error_output};
  const api::CommandResult result = builder.client().exec(builder.id(), *step.command, streams);
  if (result.exit_code != 0) {
    report_denials(builder.client(), builder.id());
  }
  recipe::require_success(step, result);
}

struct Build {
  void declare(Syntax& syntax) {
    syntax.argument("RECIPE", &source, "A recipe's file, or a folder with a recipe.json");
    syntax.option("--name", &name, "NAME", "Required. An image of this name is replaced");
    flags.config.declare(syntax);
    flags.declare_machine(syntax);
    flags.egress.declare(syntax);
    syntax.json(json);
    syntax.footer("Without --allow-host or --secret, the build can reach every public host.");
  }

  [[nodiscard]] int run() const {
    require_image_name(name);
    recipe::Plan plan = recipe::read_plan(
        fs::is_directory(source) ? Path(source) / recipe::kRecipeFile : Path(source));
    plan.image.name = name;

    FreshSandbox builder(flags, [&](Client& client) { return spec_for(plan, client); });
    for (std::size_t number = 0; const recipe::Step& step : plan.steps) {
      complain(concat("[", ++number, "/", plan.steps.size(), "] ", step.title));
      perform(step, builder);
    }
    report_image(builder.client().create_image(builder.id(), plan.image), json);
    return 0;
  }

  [[nodiscard]] api::SandboxSpec spec_for(const recipe::Plan& plan, Client& client) const {
    api::SandboxSpec spec = flags.spec({});
    spec.image = plan.sandbox.image;
    spec.env = plan.sandbox.env;
    spec.labels = plan.sandbox.labels;
    if (!spec.egress) {
      spec.egress = plan.sandbox.egress;
    }

    const auto bounds_memory = [](const api::BackendInfo& backend) {
      return std::ranges::count(backend.unenforced, "memory_mb") == 0;
    };
    if (!spec.memory_mb && std::ranges::all_of(client.info().backends, bounds_memory)) {
      spec.memory_mb = recipe::kBuilderMemoryMb;
    }
    return spec;
  }

  std::string source;
  std::string name;
  SandboxFlags flags;
  bool json = false;
};

}  // namespace

void add_image_build_command(Syntax& image) {
  image.add<Build>("build", "Make an image from a recipe, in a sandbox");
}

}  // namespace cloche::cli
