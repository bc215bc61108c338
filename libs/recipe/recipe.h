// What a recipe asks of a sandbox. The command line builds a user's recipes from this, and the
// `images` plugin those that are shipped. Then they make an image of the sandbox.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cloche/api/images.h"
#include "cloche/files.h"
#include "libs/recipe/recipe.schema.h"

namespace cloche::recipe {

inline constexpr const char* kRecipeFile = "recipe.json";

// Where there are no loop devices, all that a build writes is in its memory.
inline constexpr std::int64_t kBuilderMemoryMb = 4096;

// It either runs a command, or copies `from`, of the host's, to `to`.
struct Step {
  std::string title;
  std::optional<api::Command> command;
  Path from;
  Path to;
};

struct Plan {
  api::SandboxSpec sandbox;
  std::vector<Step> steps;
  api::ImageSpec image;  // Without its name.
};

// Throws kInvalidArgument, naming the file and the place in it.
Plan read_plan(const Path& file);

// Throws kImageUnavailable unless the step's command has succeeded.
void require_success(const Step& step, const api::CommandResult& result);

}  // namespace cloche::recipe
