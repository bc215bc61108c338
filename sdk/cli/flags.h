// What was typed, and its meaning in the API's terms.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cloche/client.h"
#include "cloche/local_node.h"

namespace cloche::cli {

// An empty string is a flag that was not given.
struct Flags {
  std::string config;
  bool json = false;

  std::string backend;
  std::string min_isolation;
  std::string image;
  std::string cpus;
  std::string memory;
  std::string disk;
  std::string ttl;
  std::vector<std::string> env;
  std::vector<std::string> labels;

  std::string timeout;
  std::string cwd;
  std::string user;
  std::vector<std::string> command;  // What follows "--".

  std::vector<std::string> ids;
  std::string listen;
  std::string data_dir;
  int rounds = 0;
};

api::SandboxSpec spec_of(const Flags& flags);
api::Command command_of(const Flags& flags);
NodeCommand node_command(const Flags& flags, std::string mode);

// Reads NAME=VALUE pairs.
Labels parse_pairs(const std::vector<std::string>& pairs, std::string_view flag);

// "512", "512M" and "0.5GiB" are all 512.
std::int64_t parse_megabytes(std::string_view text, std::string_view flag);

// "90", "90s" and "1.5m" are all 90.
double parse_seconds(std::string_view text, std::string_view flag);

// Says so if --config was given for a node that has its own.
void warn_of_unused_config(const Flags& flags);

}  // namespace cloche::cli
