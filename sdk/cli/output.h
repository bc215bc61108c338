// Printing for people.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cloche::cli {

void print_line(std::string_view text);

// To stderr, as "cloche: ...".
void complain(std::string_view text);

// Lines up the columns. Control characters become spaces.
void print_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace cloche::cli
