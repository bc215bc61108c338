#include "cloche/json_reader.h"

#include <algorithm>
#include <array>
#include <cmath>

// Compiled in, since both static programs and shared objects link this.
#include <boost/json/src.hpp>

#include "cloche/error.h"
#include "cloche/json_writer.h"
#include "libs/json/relaxed_json.h"

namespace cloche {
namespace {

namespace json = boost::json;

// What a person sent may be wrapped in a few more levels on its way between plugins.
constexpr int kMaxWrappedDepth = 2 * kMaxJsonDepth;

// Beyond this, a double no longer holds every whole number.
constexpr double kMaxWhole = 9007199254740992.0;

// Most messages fit, and are then parsed without a single allocation.
using Scratch = std::array<unsigned char, 4096>;

[[noreturn]] void throw_too_deep() {
  throw Error(Code::kInvalidArgument,
              concat("the JSON nests deeper than ", kMaxJsonDepth, " levels"));
}

[[noreturn]] void throw_syntax_error(std::string_view text, std::size_t position,
                                     const json::error_code& error) {
  if (error == json::error::too_deep) {
    throw_too_deep();
  }

  const std::string_view before = text.substr(0, position);
  const std::size_t column = before.size() - (before.rfind('\n') + 1) + 1;
  const std::string_view found = text.substr(before.size(), 20);
  throw Error(Code::kInvalidArgument,
              concat("invalid JSON at line ", std::ranges::count(before, '\n') + 1, ", column ",
                     column, ": ", error.message(), found.empty() ? "" : " at " + quote(found)));
}

json::value parse_with(json::stream_parser& parser, std::string_view text) {
  text = without_byte_order_mark(text);
  json::error_code error;
  const std::size_t used = parser.write(text.data(), text.size(), error);
  if (!error) {
    parser.finish(error);
  }
  if (error) {
    throw_syntax_error(text, used, error);
  }
  return parser.release();
}

std::string_view type_of(const json::value& value) {
  if (value.is_number()) {
    return "number";
  }
  return value.is_bool() ? "boolean" : json::to_string(value.kind());
}

// Boost would write 8.5 as 8.5E0.
void write(JsonWriter& out, const json::value& value) {
  if (const json::object* object = value.if_object()) {
    out.open('{');
    for (const json::key_value_pair& pair : *object) {
      out.key(pair.key());
      write(out, pair.value());
    }
    out.close('}');
  } else if (const json::array* array = value.if_array()) {
    out.open('[');
    for (const json::value& item : *array) {
      write(out, item);
    }
    out.close(']');
  } else if (value.is_double() && std::isfinite(value.get_double())) {
    out.number(value.get_double());
  } else {
    out.literal(json::serialize(value));
  }
}

}  // namespace

std::string strict_json(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error(Code::kInvalidArgument, "the file has NUL bytes, as UTF-16 does; save it as UTF-8");
  }

  json::parse_options options;
  options.allow_comments = options.allow_trailing_commas = true;
  json::stream_parser parser({}, options);

  JsonWriter out;
  write(out, parse_with(parser, text));
  return out.take();
}

void JsonValue::parse(std::string_view text, UnknownKeys unknown_keys, const Visit& visit) {
  Scratch for_values;  // NOLINT(*-member-init)
  Scratch for_parser;  // NOLINT(*-member-init)
  json::monotonic_resource memory(for_values.data(), for_values.size());
  json::parse_options options;
  options.max_depth = unknown_keys == UnknownKeys::kRefuse ? kMaxJsonDepth : kMaxWrappedDepth;
  json::stream_parser parser({}, options, for_parser.data(), for_parser.size());
  parser.reset(&memory);
  visit(JsonValue(parse_with(parser, text), unknown_keys));
}

bool JsonValue::is_null() const {
  return value_->is_null();
}

bool JsonValue::has(std::string_view key) const {
  return value_->get_object().contains(key);
}

bool JsonValue::boolean() const {
  expect(value_->is_bool(), "true or false");
  return value_->get_bool();
}

std::int64_t JsonValue::integer() const {
  expect(value_->is_number(), "a whole number");
  const double value = number();
  if (value != std::trunc(value) || std::abs(value) > kMaxWhole) {
    refuse("must be a whole number of at most 15 digits");
  }
  return static_cast<std::int64_t>(value);
}

double JsonValue::number() const {
  expect(value_->is_number(), "a number");
  return value_->to_number<double>();
}

std::string_view JsonValue::string() const {
  expect(value_->is_string(), "a string");
  return value_->get_string().subview();
}

void JsonValue::for_each_item(const Visit& visit) const {
  expect(value_->is_array(), "an array");
  for (std::size_t index = 0; const json::value& value : value_->get_array()) {
    JsonValue item = child(value);
    item.index_ = index++;
    visit(item);
  }
}

void JsonValue::for_each_member(const Visit& visit) const {
  expect(value_->is_object(), "an object");
  for (const json::key_value_pair& pair : value_->get_object()) {
    JsonValue member = child(pair.value());
    member.key_ = pair.key();
    visit(member);
  }
}

std::ptrdiff_t JsonValue::one_of(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, string());
  if (found == names.end() && unknown_keys_ == UnknownKeys::kTolerateValuesToo) {
    return kUnknownValue;
  }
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
    refuse(concat("must be at least ", std::llround(minimum)));
  }
  if (number() > maximum) {
    refuse(concat("must be at most ", std::llround(maximum)));
  }
}

std::string JsonValue::dump() const {
  JsonWriter out;
  write(out, *value_);
  return out.take();
}

void JsonValue::refuse(std::string_view complaint) const {
  throw Error(Code::kInvalidArgument,
              concat(parent_ != nullptr ? quote(place()) : "the message", " ", complaint));
}

JsonValue JsonValue::child(const json::value& value) const {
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
    refuse(concat("must be ", type, ", not a JSON ", type_of(*value_)));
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
      throw_too_deep();
    }
  }
  return used;
}

}  // namespace cloche
