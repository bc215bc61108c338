#include "cloche/random.h"

#include <sys/random.h>

#include <cstring>

#include "cloche/error.h"

namespace cloche {

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  for (std::size_t filled = 0; filled < count;) {
    filled += check(::getrandom(&bytes[filled], count - filled, 0), "get random bytes");
  }
  return bytes;
}

std::uint32_t random_number() {
  std::uint32_t number = 0;
  std::memcpy(&number, random_bytes(sizeof number).data(), sizeof number);
  return number;
}

std::string random_name() {
  // Without l, o, 0 and 1, which people misread.
  constexpr std::string_view kAlphabet = "abcdefghijkmnpqrstuvwxyz23456789";
  constexpr std::size_t kLetters = 24;

  std::string name = random_bytes(20);
  std::size_t choices = kLetters;
  for (char& letter : name) {
    letter = kAlphabet[static_cast<unsigned char>(letter) % choices];
    choices = kAlphabet.size();
  }
  return name;
}

}  // namespace cloche
