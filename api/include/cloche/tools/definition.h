// A tool, with the types of its arguments and result. cmake/schema_to_header.py makes one from each
// entry of a schema's `tools`.
#pragma once

namespace cloche::tools {

template <class Arguments, class Result>
struct Definition {
  const char* json = nullptr;  // An api::Tool.
};

}  // namespace cloche::tools
