// What the commands under `cloche image` share.
#pragma once

#include "sdk/cli/flags.h"
#include "sdk/cli/values.h"

namespace cloche::cli {

void add_image_build_command(Syntax& image);

void require_image_name(const std::string& name);
void report_image(const api::ImageInfo& image, bool json);

}  // namespace cloche::cli
