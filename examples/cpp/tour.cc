// A short tour of the C++ client. It needs a node: start one with `cloche serve`.
#include <iostream>

#include "cloche/sandbox.h"

namespace {

namespace api = cloche::api;
using namespace std::chrono_literals;

void tour() {
  cloche::Sandbox box = cloche::Sandbox::create({.backend = "namespace"});
  std::cout << box.exec({.argv = {"python3", "-c", "print(6*7)"}}).output;

  box.write_file({.path = "notes/plan.txt"}, "first draft\n");
  const api::Matches found = box.call(api::routes::kSearch, {.pattern = "dra?ft"});
  std::cout << "found in " << found.matches.at(0).path << '\n';

  std::vector<cloche::Sandbox> forks = box.fork({.count = 1});
  forks[0].exec({.command = "sed -i s/first/second/ notes/plan.txt"});
  std::cout << "the fork has the " << forks[0].read_file({.path = "notes/plan.txt"});
  std::cout << "its parent has the " << box.read_file({.path = "notes/plan.txt"});

  try {
    box.with_timeout(100ms).exec({.command = "sleep 60"});
  } catch (const cloche::Error& error) {
    std::cout << "gave up: " << cloche::name_of(error.code()) << '\n';
  }
}

}  // namespace

int main() {
  try {
    tour();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
