#include "cloche/json_reader.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "cloche/error.h"

namespace cloche {
namespace {

// Beyond this, a double no longer holds every whole number.
constexpr double kMaxWhole = 9007199254740992.0;

}  // namespace

void JsonValue::parse(std::string_view text, UnknownKeys unknown_keys, const Visit& visit) {
  JsonExtent().feed(text);

  nlohmann::json document;
  try {
    document = nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    throw Error(Code::kInvalidArgument, concat("invalid JSON: ", describe_syntax_error(error)));
  }
  visit(JsonValue(document, unknown_keys));
}

bool JsonValue::is_null() const {
  return value_->is_null();
}

bool JsonValue::has(std::string_view key) const {
  return value_->contains(key);
}

bool JsonValue::boolean() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

std::int64_t JsonValue::integer() const {
  expect(value_->is_number(), "a whole number");
  const auto value = value_->get<double>();
  if (value != std::trunc(value) || std::abs(value) > kMaxWhole) {
    refuse(concat("must be a whole number of at most 15 digits, not ", dump()));
  }
  return static_cast<std::int64_t>(value);
}

double JsonValue::number() const {
  expect(value_->is_number(), "a number");
  return value_->get<double>();
}

const std::string& JsonValue::string() const {
  expect(value_->is_string(), "a string");
  return value_->get_ref<const std::string&>();
}

void JsonValue::for_each_item(const Visit& visit) const {
  expect(value_->is_array(), "an array");
  for (std::size_t index = 0; index < value_->size(); ++index) {
    JsonValue item = child((*value_)[index]);
    item.index_ = index;
    visit(item);
  }
}

void JsonValue::for_each_member(const Visit& visit) const {
  expect(value_->is_object(), "an object");
  for (const auto& [key, value] : value_->get_ref<const nlohmann::json::object_t&>()) {
    JsonValue member = child(value);
    member.key_ = key;
    visit(member);
  }
}

std::size_t JsonValue::one_of(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, string());
  if (found == names.end()) {
    const std::vector<std::string> known(names.begin(), names.end());
    refuse(concat("cannot be ", quote(string()), "; ", suggest(string(), known)));
  }
  return found - names.begin();
}

void JsonValue::check_range(double minimum, double maximum) const {
  if (!value_->is_number()) {
    return;
  }
  if (number() < minimum) {
    refuse(concat("must be at least ", std::llround(minimum), ", not ", dump()));
  }
  if (number() > maximum) {
    refuse(concat("must be at most ", std::llround(maximum), ", not ", dump()));
  }
}

std::string JsonValue::dump() const {
  return value_->dump();
}

void JsonValue::refuse(std::string_view complaint) const {
  throw Error(Code::kInvalidArgument,
              concat(parent_ != nullptr ? quote(place()) : "the message", " ", complaint));
}

JsonValue JsonValue::child(const nlohmann::json& value) const {
  JsonValue child(value, unknown_keys_);
  child.parent_ = this;
  return child;
}

std::string JsonValue::place() const {
  if (parent_ == nullptr) {
    return "";
  }
  const std::string above = parent_->place();
  if (parent_->value_->is_array()) {
    return concat(above, "[", index_, "]");
  }
  return concat(above, above.empty() ? "" : ".", key_);
}

void JsonValue::expect(bool matches, std::string_view type) const {
  if (!matches) {
    refuse(concat("must be ", type, ", not a JSON ", value_->type_name()));
  }
}

std::size_t JsonExtent::feed(std::string_view piece) {
  std::size_t used = 0;
  while (used < piece.size() && !ended_) {
    const char letter = piece[used++];
    if (in_string_) {
      in_string_ = escaped_ || letter != '"';
      escaped_ = !escaped_ && letter == '\\';
    } else if (letter == '"') {
      in_string_ = true;
    } else if (letter == '}' || letter == ']') {
      ended_ = --depth_ <= 0;
    } else if ((letter == '{' || letter == '[') && ++depth_ > kMaxJsonDepth) {
      throw Error(Code::kInvalidArgument,
                  concat("the JSON nests deeper than ", kMaxJsonDepth, " levels"));
    }
  }
  return used;
}

std::string describe_syntax_error(const std::exception& error) {
  constexpr std::size_t kMaxSize = 300;  // It quotes the input, which may be large.
  std::string_view text = error.what();
  text.remove_prefix(text.find("] ") + 2);
  return std::string(text.substr(0, kMaxSize));
}

}  // namespace cloche
