// Reads parsed JSON, with errors that name the place. Most code wants decode() from cloche/json.h.
// This is the only door to Boost.JSON, which every call between plugins passes through.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace boost::json {
class value;
}  // namespace boost::json

namespace cloche {

inline constexpr int kMaxJsonDepth = 32;

// People get told about a misspelt key. Plugins ignore what a newer peer has added. Clients also
// tolerate a newer value of an enum, which reads as kUnknownValue, below all that they know.
enum class UnknownKeys : std::uint8_t { kIgnore, kRefuse, kTolerateValuesToo };

inline constexpr std::int8_t kUnknownValue = -1;

// A view of one value. It is valid only inside the callback that received it.
class JsonValue {
 public:
  using Visit = std::function<void(const JsonValue&)>;

  static void parse(std::string_view text, UnknownKeys unknown_keys, const Visit& visit);

  // The key that this value has in its object.
  [[nodiscard]] std::string_view key() const { return key_; }
  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool has(std::string_view key) const;
  [[nodiscard]] bool refuses_unknown_keys() const { return unknown_keys_ == UnknownKeys::kRefuse; }

  // Each throws kInvalidArgument if the value is of another type.
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::string_view string() const;
  void for_each_item(const Visit& visit) const;
  void for_each_member(const Visit& visit) const;

  // The index of this string in `names`.
  [[nodiscard]] std::ptrdiff_t one_of(std::span<const std::string_view> names) const;
  void check_range(double minimum, double maximum) const;
  [[nodiscard]] std::string dump() const;

  // Throws kInvalidArgument: "<place> <complaint>".
  [[noreturn]] void refuse(std::string_view complaint) const;

 private:
  JsonValue(const boost::json::value& value, UnknownKeys unknown_keys)
      : value_(&value), unknown_keys_(unknown_keys) {}

  [[nodiscard]] JsonValue child(const boost::json::value& value) const;
  [[nodiscard]] std::string place() const;
  void expect(bool matches, std::string_view type) const;

  const boost::json::value* value_;
  UnknownKeys unknown_keys_;
  const JsonValue* parent_ = nullptr;
  std::string_view key_;
  std::size_t index_ = 0;
};

// Finds the end of a JSON object or array in text that arrives in pieces, without parsing it.
class JsonExtent {
 public:
  // Returns how much of `piece` belongs to the value. Throws if it nests too deeply.
  std::size_t feed(std::string_view piece);
  [[nodiscard]] bool ended() const { return ended_; }

 private:
  int depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool ended_ = false;
};

}  // namespace cloche
