// Turns a script's needs into an interpreter and packages, building what the cache lacks.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cloche/concurrency.h"
#include "plugins/tools/python/builder.h"
#include "plugins/tools/python/layers.h"
#include "plugins/tools/python/messages.schema.h"
#include "plugins/tools/python/needs.h"

namespace cloche::python {

// Where the modules of guest/ go in a sandbox.
inline constexpr const char* kModuleFolder = "/opt/cloche/modules";

// It keeps its layers in the cache for as long as it lives.
struct Environment {
  [[nodiscard]] std::vector<LayerPtr> layers() const;

  // The program that runs scripts.
  [[nodiscard]] std::string python() const;

  std::string image_digest;
  std::string interpreter = "python3";
  LayerPtr fetched;   // Holds the interpreter, if the image does not.
  LayerPtr packages;  // A virtual environment, if any are needed.
};

// Layers in the form that one backend can mount, which is kept likewise.
struct Mounting {
  std::vector<api::Mount> mounts;
  std::vector<LayerPtr> held;
};

// What an image has.
struct Survey {
  std::optional<std::string> python3;  // Its version.
  std::optional<std::string> uv;
  std::string platform;
  std::vector<UvPython> pythons;  // Newest first.
};

class Environments {
 public:
  Environments(const api::Setup& setup, const Config& config);

  // Only the interpreter, which may have to be fetched.
  Task<Environment> choose(tools::Run& run, std::optional<std::string> requires_python);
  Task<Environment> prepare(tools::Run& run, const Needs& needs);

  [[nodiscard]] Task<Mounting> mounting_for(api::Caller caller, api::SandboxSpec spec,
                                            std::vector<LayerPtr> layers) const;

  // Does nothing for layers that the sandbox has already.
  [[nodiscard]] Task<> copy_into(const tools::Box& box, const Environment& environment) const;
  [[nodiscard]] Task<> push_modules(const tools::Box& box) const;

  Task<const Survey*> survey(tools::Run& run);

  // The operator's if it will do, else one that the image has, else the newest that uv can fetch.
  [[nodiscard]] UvPython pick(const Survey& survey,
                              const std::optional<std::string>& requires_python) const;

 private:
  Task<LayerPtr> fetch(tools::Run& run, UvPython python, std::string image);
  Task<> build(tools::Run& run, std::vector<LayerPtr> under, Builder::Work work);

  const Config* config_;
  Layers layers_;
  std::string modules_;                    // A tar archive.
  std::map<std::string, Survey> surveys_;  // By tenant and image.
  Turnstile builders_;
};

}  // namespace cloche::python
