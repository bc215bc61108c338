// What the fuzz targets share. A target defines try_input(), and aborts where a promise is broken.
// Refusing an input with an Error breaks none; any other exception does.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cloche/error.h"
#include "cloche/fd.h"

namespace cloche::fuzz {

using Pieces = std::vector<std::string_view>;

void try_input(std::string_view input);

inline void insist(bool holds, const char* promise) {
  if (!holds) {
    std::fprintf(stderr, "broken promise: %s\n", promise);
    std::abort();
  }
}

// Nothing if `work` throws an Error.
template <class Work>
auto unless_refused(Work work) -> std::optional<decltype(work())> {
  try {
    return work();
  } catch (const Error&) {
    return std::nullopt;
  }
}

// A few pieces, none of them empty, cut where the input itself decides.
Pieces pieces_of(std::string_view input);

// For a parser with space() and filled(). `take` runs after each read.
template <class Parser, class Take>
void feed(Parser& parser, const Pieces& pieces, Take take) {
  for (std::string_view piece : pieces) {
    while (!piece.empty()) {
      const std::span<char> space = parser.space();
      const std::size_t size = piece.copy(space.data(), space.size());
      piece.remove_prefix(size);
      parser.filled(size);
      take();
    }
  }
}

// `parse` takes Pieces, and returns all that it has found in them.
template <class Parse>
void insist_that_cuts_change_nothing(std::string_view input, Parse parse) {
  insist(parse(Pieces{input}) == parse(pieces_of(input)), "where a read ends changes nothing");
}

// A client that has sent the pieces and no more. Each read of `server` gets one.
struct Connection {
  explicit Connection(const Pieces& pieces);

  Fd client;
  Fd server;
};

}  // namespace cloche::fuzz
