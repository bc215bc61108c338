#include "core/loader/library.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include <boost/dll/shared_library.hpp>

#include "cloche/error.h"

namespace cloche::core {
namespace {

constexpr const char* kEntryPoint = "cloche_plugin_entry";

// The size of the descriptor in the first version of the ABI.
constexpr std::size_t kSmallestDescriptor = offsetof(cloche_plugin, destroy) + sizeof(void*);

[[noreturn]] void refuse_library(const Path& path, const std::string& complaint) {
  throw Error(Code::kInvalidArgument, concat(path, " ", complaint));
}

// The dynamic loader would map the missing part, and crash on touching it.
void require_whole(const Path& path) {
  const Fd file = open_file(path, O_RDONLY);
  Elf64_Ehdr header{};
  const bool is_elf = ::read(file.get(), &header, sizeof header) == sizeof header &&
                      std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;

  // Linkers put the section table last.
  const std::uintmax_t expected =
      header.e_shoff + std::uintmax_t{header.e_shnum} * header.e_shentsize;
  if (is_elf && header.e_ident[EI_CLASS] == ELFCLASS64 &&
      std::filesystem::file_size(path) < expected) {
    refuse_library(path,
                   concat("is truncated: it should have ", expected, " bytes; copy it again"));
  }
}

const cloche_plugin& find_descriptor(const Path& path) {
  namespace dll = boost::dll;

  require_whole(path);

  dll::shared_library library;
  try {
    library.load(path.native(),
                 dll::load_mode::rtld_now | static_cast<dll::load_mode::type>(RTLD_NODELETE));
  } catch (const std::exception& error) {
    // Boost wraps the loader's words in its own.
    constexpr std::string_view kLead = "(dlerror: ";
    std::string_view cause = error.what();
    if (const std::size_t lead = cause.find(kLead); lead != std::string_view::npos) {
      cause.remove_prefix(lead + kLead.size());
      cause = cause.substr(0, cause.rfind("):"));
    }
    refuse_library(path, concat("is not a loadable shared object: ", cause));
  }

  if (!library.has(kEntryPoint)) {
    refuse_library(path, concat("has no entry point: it must export ", kEntryPoint));
  }
  return library.get<const cloche_plugin>(kEntryPoint);
}

}  // namespace

const cloche_plugin& load_library(const Path& path) {
  const cloche_plugin& plugin = find_descriptor(path);

  if (plugin.abi_version > CLOCHE_ABI_VERSION) {
    refuse_library(path, concat("needs the newer ABI version ", plugin.abi_version,
                                ", and this Cloche has ", CLOCHE_ABI_VERSION, "; upgrade Cloche"));
  }
  if (plugin.size < kSmallestDescriptor || plugin.abi_version == 0 || plugin.name == nullptr ||
      plugin.version == nullptr || plugin.create == nullptr || plugin.call == nullptr ||
      plugin.destroy == nullptr) {
    refuse_library(
        path,
        "has an incomplete descriptor: it needs size, abi_version, name, version, create, call "
        "and destroy");
  }
  return plugin;
}

std::vector<std::string> names_in(const char* const* list) {
  std::vector<std::string> names;
  for (; list != nullptr && *list != nullptr; ++list) {
    names.emplace_back(*list);
  }
  return names;
}

}  // namespace cloche::core
