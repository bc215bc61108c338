// Printing for people. Complaints and tables may hold a sandbox's words, so they are made
// printable.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cloche::cli {

using Table = std::vector<std::vector<std::string>>;

void print_line(std::string_view text);

// Exactly, except that on a terminal it is made printable but for tabs and line breaks.
void print_text(std::string_view text);

// To stderr, as "cloche: ...".
void complain(std::string_view text);

// Lines up the columns.
void print_table(const Table& rows);

// Such as "1.5 MiB".
std::string show_bytes(std::int64_t bytes);

}  // namespace cloche::cli
