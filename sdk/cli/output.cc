#include "sdk/cli/output.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cloche/fd.h"
#include "cloche/text.h"

namespace cloche::cli {

void print_line(std::string_view text) {
  write_blocking(STDOUT_FILENO, concat(text, "\n"));
}

void complain(std::string_view text) {
  const char* lead = "cloche: ";
  for (const std::string_view line : split(text, "\r\n")) {
    std::fputs(concat(std::exchange(lead, "    "), printable(line), "\n").c_str(), stderr);
  }
}

void print_table(const std::vector<std::vector<std::string>>& rows) {
  constexpr std::size_t kGap = 2;

  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }

  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += row[column] + std::string(widths[column] + kGap - row[column].size(), ' ');
    }
    print_line(printable(line.substr(0, line.find_last_not_of(' ') + 1)));
  }
}

}  // namespace cloche::cli
