// `cloche mcp`.
#include <unistd.h>

#include "cloche/environment.h"
#include "sdk/cli/commands.h"
#include "sdk/cli/mcp_relay.h"
#include "sdk/cli/values.h"

namespace cloche::cli {
namespace {

// Those that are settings of the `python` plugin, by the same names.
struct PythonFlags {
  void declare(Syntax& syntax) {
    syntax.option("--python-version", &version, "VERSION", "Such as 3.13; the image's by default");
    syntax.option("--index-url", &index_url, "URL", "Where dependencies come from");
    syntax.option("--uv-path", &uv_path, "FILE", "Install them with this uv, not the image's");
    syntax.flag("--allow-url-requirements", allow_urls, "Let scripts depend on URLs");
    syntax.flag("--allow-script-indexes", allow_indexes, "Let scripts name package indexes");
    syntax.flag("--allow-source-builds", allow_builds, "Build packages that have no wheel");
    syntax.flag("--no-warm-cache", no_warm_cache, "Start no sandbox before the first call");
  }

  void apply(NodeCommand& node) const {
    const auto set_text = [&node](const char* key, const std::optional<std::string>& value) {
      if (value) {
        node.set("python", key, *value);
      }
    };
    const auto set_if = [&node](bool given, const char* key, bool value) {
      if (given) {
        node.set("python", key, value);
      }
    };

    set_text("python_version", version);
    set_text("index_url", index_url);
    set_text("uv_path", if_given(uv_path, find_uv, "--uv-path"));
    set_if(allow_urls, "allow_url_requirements", true);
    set_if(allow_indexes, "allow_script_indexes", true);
    set_if(allow_builds, "allow_source_builds", true);
    set_if(no_warm_cache, "warm_at_start", false);
  }

  // Plain "uv" is the default of mcp-python-exec-sandbox, and means the image's.
  static std::string find_uv(const std::string& name, std::string_view flag) {
    const std::optional<Path> found =
        name.find('/') == std::string::npos ? find_program(name) : std::filesystem::absolute(name);
    if (name != "uv" && (!found || ::access(found->c_str(), R_OK) != 0)) {
      throw Error(Code::kInvalidArgument, concat(flag, ": there is no program ", quote(name)));
    }
    return name == "uv" ? name : found.value().native();
  }

  bool operator==(const PythonFlags&) const = default;

  std::optional<std::string> version;
  std::optional<std::string> index_url;
  std::optional<std::string> uv_path;
  bool allow_urls = false;
  bool allow_indexes = false;
  bool allow_builds = false;
  bool no_warm_cache = false;
};

// The backends of mcp-python-exec-sandbox, in our terms.
std::string backend_for(const std::string& name) {
  if (name == "native") {
    return "namespace";
  }
  if (name == "docker") {
    return "container";
  }
  throw Error(Code::kInvalidArgument,
              name == "none"
                  ? "--sandbox-backend none would run code on this machine with no sandbox, which "
                    "Cloche never does; use native, which needs neither root nor Docker"
                  : concat("--sandbox-backend takes native or docker, not ", quote(name)));
}

double parse_timeout(std::string_view text, std::string_view flag) {
  const double timeout = parse_seconds(text, flag);
  if (timeout <= 0) {
    throw Error(Code::kInvalidArgument, concat(flag, " must be more than 0"));
  }
  return timeout;
}

std::int64_t checked_output_limit(std::int64_t bytes) {
  constexpr std::int64_t kLeast = 256;
  constexpr std::int64_t kMost = std::int64_t{8} << 20;
  if (bytes < kLeast || bytes > kMost) {
    throw Error(Code::kInvalidArgument, concat("--max-output-bytes takes ", kLeast, " to ", kMost));
  }
  return bytes;
}

struct Mcp {
  void declare(Syntax& syntax) {
    flags.declare(syntax);
    declare_env(syntax, env);
    syntax.option("--output-dir", &output_dir, "DIR",
                  "Save the files that code leaves in /work/out");
    syntax.option("--toolsets", &toolsets, "NAME,...",
                  "Offer only these, such as python, sandbox or state");
    syntax.option("--default-timeout", &default_timeout, "SECONDS", "Of a call; 30 by default");
    syntax.option("--max-timeout", &max_timeout, "SECONDS",
                  "The most that a call can ask for; 300");
    syntax.option("--max-output-bytes", &max_output_bytes, "BYTES", "Of each stream; 102400");
    python.declare(syntax);
    syntax.option("--sandbox-backend", &sandbox_backend, "NAME",
                  "native or docker, as in mcp-python-exec-sandbox");
    syntax.footer("An MCP client starts this, and speaks to it on stdin and stdout.");
  }

  [[nodiscard]] int run() const {
    Errands errands{.copies = flags.copies_in()};
    const api::ToolSessionSettings settings = settings_for(errands.copies);
    for (const CopyPair& pair : errands.copies) {
      flags.require_apart_from_mounts(pair.from, "--copy");
    }
    if (output_dir) {
      errands.output_dir = std::filesystem::absolute(*output_dir).lexically_normal();
      flags.require_apart_from_mounts(*errands.output_dir, "--output-dir");
      require_writable_folder(*errands.output_dir);
    }

    std::optional<LocalNode> node;
    if (flags.uses_running_node()) {
      check_for_running_node();
      errands.address = NodeAddress::discover();
    } else {
      NodeCommand command = flags.private_node("toolbox");
      python.apply(command);
      errands.address = node.emplace(std::move(command)).address();
    }

    relay_mcp(Client(errands.address).open_mcp_stream(settings), errands);
    return 0;
  }

  [[nodiscard]] api::ToolSessionSettings settings_for(const std::vector<CopyPair>& copies) const {
    api::ToolSessionSettings settings{
        .sandbox = flags.spec(env),
        .default_timeout_seconds = if_given(default_timeout, parse_timeout, "--default-timeout"),
        .max_timeout_seconds = if_given(max_timeout, parse_timeout, "--max-timeout"),
        .saves_files = output_dir.has_value()};

    if (max_output_bytes) {
      settings.max_output_bytes = checked_output_limit(*max_output_bytes);
    }
    if (sandbox_backend) {
      const std::string backend = backend_for(*sandbox_backend);
      settings.sandbox.backend = settings.sandbox.backend.value_or(backend);
    }
    for (const std::string& list : toolsets) {
      for (const std::string_view name : split(list, ", ")) {
        settings.toolsets.emplace_back(name);
      }
    }
    for (const CopyPair& pair : copies) {
      const bool keeps_name = pair.to.ends_with('/') && !std::filesystem::is_directory(pair.from);
      settings.copies.push_back(keeps_name ? concat(pair.to, Path(pair.from).filename()) : pair.to);
    }
    return settings;
  }

  void check_for_running_node() const {
    flags.check_for_running_node();
    if (python != PythonFlags()) {
      throw Error(Code::kInvalidArgument,
                  "the node at CLOCHE_URL has its own settings for Python, so drop the flags for "
                  "its version, index, uv, consents and warming, or set plugins.python there");
    }
  }

  static void require_writable_folder(const Path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error || ::access(folder.c_str(), W_OK) != 0) {
      throw Error::os(error ? error.value() : errno, concat("write to ", quote(folder.native())));
    }
  }

  SandboxFlags flags;
  std::vector<std::string> env;
  std::optional<std::string> output_dir;
  std::vector<std::string> toolsets;
  std::optional<std::string> default_timeout;
  std::optional<std::string> max_timeout;
  std::optional<std::int64_t> max_output_bytes;
  PythonFlags python;
  std::optional<std::string> sandbox_backend;
};

}  // namespace

void add_mcp_command(Syntax& root) {
  root.add<Mcp>("mcp", "Serve the tools to an MCP client, on stdin and stdout");
}

}  // namespace cloche::cli
