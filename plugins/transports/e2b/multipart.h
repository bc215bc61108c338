// Takes apart a body of the type multipart/form-data (RFC 7578) as it comes, without any I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cloche::e2b {

inline constexpr std::size_t kMaxBoundaryBytes = 70;
inline constexpr std::size_t kMaxPartHeadBytes = std::size_t{16} << 10;

struct FormPiece {
  enum class Kind : std::uint8_t { kHead, kContent, kEnd };

  Kind kind = Kind::kContent;
  std::string name;  // Of the part that a head begins, as is the next.
  std::string filename;
  std::string_view content;  // Never empty. What comes before the first head belongs to no part.
};

// Malformed input throws kInvalidArgument.
class MultipartParser {
 public:
  // Takes the request's Content-Type, which has the boundary.
  explicit MultipartParser(std::string_view content_type);

  // Call it only when next() needs more, so that what is held stays bounded.
  void add(std::string_view bytes);

  // Valid until the next add(). Nothing while it needs more.
  std::optional<FormPiece> next();

 private:
  std::optional<FormPiece> after_delimiter(std::string_view rest);

  std::string delimiter_;
  std::string bytes_ = "\r\n";  // So that the first delimiter is like the others.
  std::size_t taken_ = 0;       // Of `bytes_`.
};

}  // namespace cloche::e2b
