#include "plugins/tools/python/metadata.h"

#include <toml++/toml.h>

#include "plugins/tools/python/scanner.h"
#include "plugins/tools/python/versions.h"

namespace cloche::python {
namespace {

constexpr std::string_view kFence = "# ///";
constexpr std::string_view kScriptStart = "# /// script";

using Lines = std::vector<std::string_view>;

struct Block {
  std::size_t line = 0;  // Of its start, from 1.
  std::string toml;
};

[[noreturn]] void refuse_at(std::size_t line, std::string_view cause) {
  throw Error(Code::kInvalidArgument, concat("the script's metadata, at line ", line, ": ", cause));
}

// As Python splits them.
Lines lines_of(std::string_view text) {
  Lines lines;
  for (Scanner scanner(text); !scanner.rest().empty(); scanner.take_one_of({"\r\n", "\n", "\r"})) {
    lines.push_back(scanner.take_until("\r\n"));
  }
  return lines;
}

bool is_content(std::string_view line) {
  return line == "#" || line.starts_with("# ");
}

bool starts_block(std::string_view line) {
  Scanner scanner(line);
  return scanner.take(kFence) && scanner.take(" ") &&
         !scanner.take_while(concat(kAlphanumerics, "-")).empty() && scanner.rest().empty();
}

bool nearly_starts_script(std::string_view line) {
  return line != kScriptStart && line.find("///") != std::string_view::npos &&
         split(lower_case(std::string(line)), "# \t/") == Lines{"script"};
}

Block block_between(const Lines& lines, std::size_t start, std::size_t end) {
  Block block{.line = start + 1};
  for (std::size_t index = start + 1; index < end; ++index) {
    if (lines[index] == kScriptStart) {
      refuse_at(index + 1, "there is a second `# /// script` block; keep only one");
    }
    block.toml += concat(lines[index].substr(std::min<std::size_t>(2, lines[index].size())), "\n");
  }
  return block;
}

// A block ends at the last fence among the comments that follow its start. One without is ignored.
std::optional<Block> find_block(const Lines& lines, std::vector<std::string>& warnings) {
  std::optional<Block> found;
  std::size_t next = 0;
  for (std::size_t start = 0; start < lines.size(); start = std::max(start + 1, next)) {
    if (warnings.empty() && nearly_starts_script(lines[start])) {
      warnings.push_back(concat("The block at line ", start + 1,
                                " was ignored: its first line must be exactly \"# /// script\"."));
    }
    if (!starts_block(lines[start])) {
      continue;
    }

    std::size_t end = 0;
    for (next = start + 1; next < lines.size() && is_content(lines[next]); ++next) {
      end = lines[next] == kFence ? next : end;
    }
    next = end == 0 ? next : end;
    if (lines[start] != kScriptStart) {
      continue;
    }

    if (end == 0 && warnings.empty()) {
      warnings.push_back(concat("The `# /// script` block at line ", start + 1,
                                " was ignored: each of its lines must begin with \"# \", and the "
                                "last must be exactly \"# ///\"."));
    } else if (end != 0 && found) {
      refuse_at(start + 1, "there is a second `# /// script` block; keep only one");
    } else if (end != 0) {
      found = block_between(lines, start, end);
    }
  }
  return found;
}

class Reader {
 public:
  Reader(const Block& block, Metadata& metadata) : block_(&block), metadata_(&metadata) {}

  void read() {
    toml::table root;
    try {
      root = toml::parse(block_->toml);
    } catch (const toml::parse_error& error) {
      refuse_at(block_->line + error.source().begin.line,
                concat("it is not valid TOML: ", printable(error.description())));
    }

    for (const auto& [key, value] : root) {
      if (key == "dependencies") {
        read_dependencies(value);
      } else if (key == "requires-python") {
        const std::string text = string_of(value, "requires-python");
        metadata_->requires_python =
            at(value, [&] { return Specifiers::parse(text).text(); }, "requires-python: ");
      } else if (key != "tool") {
        const std::vector<std::string> known{"dependencies", "requires-python", "tool"};
        ignore(key, "; " + suggest(key, known));
      }
    }

    if (const toml::table* settings = root["tool"]["uv"].as_table()) {
      for (const auto& [key, value] : *settings) {
        read_uv_setting(key, value);
      }
    }
  }

 private:
  void read_dependencies(const toml::node& list) {
    for (const toml::node& item : array_of(list, "dependencies")) {
      const std::string text = string_of(item, "each of the dependencies");
      metadata_->requirements.push_back(at(item, [&] { return Requirement::parse(text); }));
    }
  }

  void read_uv_setting(std::string_view key, const toml::node& value) {
    const std::string name = concat("tool.uv.", key);
    if (key == "index") {
      for (const toml::node& index : array_of(value, name)) {
        const std::string url = member_of(index, "url", name);
        if (index.at_path("default").value_or(false)) {
          metadata_->default_index = url;
        } else {
          metadata_->indexes.push_back(url);
        }
      }
    } else if (key == "index-url") {
      metadata_->default_index = string_of(value, name);
    } else if (key == "extra-index-url" || key == "find-links") {
      for (const toml::node& url : array_of(value, name)) {
        (key == "find-links" ? metadata_->find_links : metadata_->indexes)
            .push_back(string_of(url, "each of " + name));
      }
    } else if (key == "exclude-newer") {
      metadata_->exclude_newer = string_of(value, name);
    } else if (key == "sources" && value.is_table()) {
      for (const auto& [package, source] : *value.as_table()) {
        read_source(normal_name(package), source);
      }
    } else {
      ignore(name, "");
    }
  }

  // An index that a source names is among the script's indexes, which all come before the default.
  void read_source(const std::string& package, const toml::node& source) {
    const std::string name = "tool.uv.sources." + package;
    if (source.at_path("index")) {
      return;
    }

    std::string url;
    if (source.at_path("git")) {
      url = "git+" + member_of(source, "git", name);
      for (const char* key : {"rev", "tag", "branch"}) {
        url += source.at_path(key) ? "@" + member_of(source, key, name) : "";
      }
    } else {
      url = member_of(source, "url", name);
    }

    for (Requirement& requirement : metadata_->requirements) {
      if (requirement.name == package) {
        requirement.specifiers.clear();
        requirement.url = url;
        requirement = at(source, [&] { return Requirement::parse(requirement.text()); });
      }
    }
  }

  void ignore(std::string_view key, std::string_view advice) {
    constexpr std::size_t kMaxWarnings = 10;
    if (metadata_->warnings.size() < kMaxWarnings) {
      metadata_->warnings.push_back(
          concat("The metadata's key ", quote(key), " was ignored", advice));
    }
  }

  [[nodiscard]] const toml::array& array_of(const toml::node& node, std::string_view name) const {
    if (!node.is_array()) {
      refuse(node, concat(name, " must be an array"));
    }
    return *node.as_array();
  }

  [[nodiscard]] std::string string_of(const toml::node& node, std::string_view name) const {
    if (!node.is_string()) {
      refuse(node, concat(name, " must be a string"));
    }
    return node.as_string()->get();
  }

  [[nodiscard]] std::string member_of(const toml::node& table, const char* key,
                                      std::string_view name) const {
    const toml::node* member = table.at_path(key).node();
    return string_of(member != nullptr ? *member : table, concat("the ", key, " of ", name));
  }

  // Gives a failure of `parse` the line of `node`.
  template <class Parse>
  [[nodiscard]] std::invoke_result_t<Parse> at(const toml::node& node, Parse parse,
                                               std::string_view subject = "") const {
    try {
      return parse();
    } catch (const Error& error) {
      refuse(node, concat(subject, error.what()));
    }
  }

  [[noreturn]] void refuse(const toml::node& node, std::string_view cause) const {
    refuse_at(block_->line + node.source().begin.line, cause);
  }

  const Block* block_;
  Metadata* metadata_;
};

}  // namespace

Metadata Metadata::read(std::string_view script) {
  constexpr std::size_t kMaxBlockBytes = std::size_t{16} << 10;

  Metadata metadata;
  if (script.find("///") == std::string_view::npos) {
    return metadata;
  }

  if (const auto block = find_block(lines_of(without_byte_order_mark(script)), metadata.warnings)) {
    // The parser recurses for each part of a dotted key.
    if (block->toml.size() > kMaxBlockBytes) {
      refuse_at(block->line, concat("the block is over the limit of ", kMaxBlockBytes, " bytes"));
    }
    Reader(*block, metadata).read();
  }
  return metadata;
}

}  // namespace cloche::python
