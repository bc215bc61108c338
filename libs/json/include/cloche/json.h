// JSON to typed structs and back. The structs are generated from schemas by
// cmake/schema_to_header.py, which gives each a `fields` function and each enum a `names_of`.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "cloche/json_reader.h"
#include "cloche/json_writer.h"
#include "cloche/text.h"

namespace cloche {

// A value that is passed on without being looked at.
struct RawJson {
  std::string text = "{}";

  bool operator==(const RawJson&) const = default;
};

struct Field {
  std::string_view name;
  bool required = false;
  double minimum = std::numeric_limits<double>::lowest();
  double maximum = std::numeric_limits<double>::max();
};

template <class Enum>
  requires requires(Enum value) { names_of(value); }
std::string_view name_of(Enum value) {
  return value == Enum{kUnknownValue} ? "unknown"
                                      : names_of(value).at(static_cast<std::size_t>(value));
}

namespace json_detail {

template <class T, template <class...> class Template>
inline constexpr bool kIs = false;

template <template <class...> class Template, class... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class T>
void write(JsonWriter& out, const T& value);

template <class T>
void read(const JsonValue& in, T& value);

template <class T>
void write_struct(JsonWriter& out, const T& value) {
  out.open('{');
  T::fields(value, [&out]<class Member>(const Field& field, const Member& member) {
    if constexpr (kIs<Member, std::optional>) {
      if (!member && !field.required) {
        return;
      }
    }
    out.plain_key(field.name);
    write(out, member);
  });
  out.close('}');
}

template <class T>
void read_struct(const JsonValue& in, T& value) {
  in.for_each_member([&value](const JsonValue& entry) {
    bool known = false;
    T::fields(value, [&](const Field& field, auto& member) {
      if (known || field.name != entry.key()) {
        return;
      }
      known = true;
      // Clients in many languages write null for "not given".
      if (field.required || !entry.is_null()) {
        read(entry, member);
        entry.check_range(field.minimum, field.maximum);
      }
    });

    if (!known && entry.refuses_unknown_keys()) {
      std::vector<std::string> names;
      T::fields(value, [&](const Field& field, auto&) { names.emplace_back(field.name); });
      entry.refuse("is not a known field; " + suggest(entry.key(), names));
    }
  });

  T::fields(value, [&in](const Field& field, auto&) {
    if (field.required && !in.has(field.name)) {
      in.refuse("needs the field " + quote(field.name));
    }
  });
}

template <class T>
void write(JsonWriter& out, const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    out.literal(value ? "true" : "false");
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    out.integer(value);
  } else if constexpr (std::is_same_v<T, double>) {
    out.number(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.string(value);
  } else if constexpr (std::is_same_v<T, RawJson>) {
    out.literal(value.text);
  } else if constexpr (std::is_enum_v<T>) {
    out.string(name_of(value));
  } else if constexpr (kIs<T, std::optional>) {
    value ? write(out, *value) : out.literal("null");
  } else if constexpr (kIs<T, std::vector>) {
    out.open('[');
    for (const auto& item : value) {
      write(out, item);
    }
    out.close(']');
  } else if constexpr (kIs<T, std::map>) {
    out.open('{');
    for (const auto& [key, item] : value) {
      out.key(key);
      write(out, item);
    }
    out.close('}');
  } else {
    write_struct(out, value);
  }
}

template <class T>
void read(const JsonValue& in, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    value = in.boolean();
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    value = in.integer();
  } else if constexpr (std::is_same_v<T, double>) {
    value = in.number();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = in.string();
  } else if constexpr (std::is_same_v<T, RawJson>) {
    value.text = in.dump();
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(in.one_of(names_of(value)));
  } else if constexpr (kIs<T, std::optional>) {
    in.is_null() ? value.reset() : read(in, value.emplace());
  } else if constexpr (kIs<T, std::vector>) {
    value.clear();
    in.for_each_item([&value](const JsonValue& item) { read(item, value.emplace_back()); });
  } else if constexpr (kIs<T, std::map>) {
    value.clear();
    in.for_each_member(
        [&value](const JsonValue& item) { read(item, value[std::string(item.key())]); });
  } else {
    read_struct(in, value);
  }
}

}  // namespace json_detail

template <class T>
std::string encode(const T& value) {
  JsonWriter out;
  json_detail::write(out, value);
  return out.take();
}

// Throws kInvalidArgument, naming the place and what was wrong there.
template <class T>
T decode(std::string_view text, UnknownKeys unknown_keys = UnknownKeys::kIgnore) {
  T value{};
  JsonValue::parse(text, unknown_keys,
                   [&value](const JsonValue& in) { json_detail::read(in, value); });
  return value;
}

}  // namespace cloche
