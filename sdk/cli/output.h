// Printing for people. Complaints and tables may hold a sandbox's words, so they are made
// printable.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cloche::cli {

void print_line(std::string_view text);

// To stderr, as "cloche: ...".
void complain(std::string_view text);

// Lines up the columns.
void print_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace cloche::cli
