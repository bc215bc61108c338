#include "sdk/cli/output.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "cloche/fd.h"
#include "cloche/text.h"

namespace cloche::cli {

void print_line(std::string_view text) {
  write_blocking(STDOUT_FILENO, concat(text, "\n"));
}

void print_text(std::string_view text) {
  if (::isatty(STDOUT_FILENO) != 1) {
    write_blocking(STDOUT_FILENO, text);
    return;
  }

  std::string shown;
  for (std::size_t end = 0; (end = text.find_first_of("\t\n")) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    shown += printable(text.substr(0, end)) + text[end];
  }
  write_blocking(STDOUT_FILENO, shown + printable(text));
}

void complain(std::string_view text) {
  const char* lead = "cloche: ";
  for (const std::string_view line : split(text, "\r\n")) {
    std::fputs(concat(std::exchange(lead, "    "), printable(line), "\n").c_str(), stderr);
  }
}

void print_table(const Table& rows) {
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

std::string show_bytes(std::int64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  constexpr double kStep = 1024;

  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= kStep && unit + 1 < kUnits.size(); ++unit) {
    amount /= kStep;
  }

  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f %s", unit == 0 ? 0 : 1, amount, kUnits.at(unit));
  return text.data();
}

}  // namespace cloche::cli
