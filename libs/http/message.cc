#include "libs/http/message.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <boost/beast/core/string.hpp>
#include <boost/beast/http/status.hpp>

#include "cloche/error.h"

namespace cloche::http {

namespace beast = boost::beast;

std::optional<std::string> Head::field(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &Fields::value_type::first);
  return found == fields.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string_view> Head::list(std::string_view name) const {
  std::vector<std::string_view> items;
  for (const auto& [key, value] : fields) {
    if (key == name) {
      std::ranges::copy(split(value, ", \t"), std::back_inserter(items));
    }
  }
  return items;
}

bool Head::lists(std::string_view name, std::string_view item) const {
  return std::ranges::any_of(list(name), [item](auto one) { return beast::iequals(one, item); });
}

bool Head::asks_to_upgrade_to(std::string_view protocol) const {
  return !is_http_1_0 && lists("connection", "upgrade") && lists("upgrade", protocol);
}

Fields Head::end_to_end_fields() const {
  constexpr auto kOfOneHop = std::to_array<std::string_view>(
      {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection",
       "te", "trailer", "transfer-encoding", "upgrade"});

  Fields kept = fields;
  std::erase_if(kept, [&](const auto& field) {
    return std::ranges::count(kOfOneHop, field.first) > 0 ||
           (field.first != "content-length" && lists("connection", field.first));
  });
  return kept;
}

Fields capitalized(Fields fields) {
  for (auto& [name, value] : fields) {
    for (char before = '-'; char& letter : name) {
      letter = before == '-' ? static_cast<char>(std::toupper(letter)) : letter;
      before = letter;
    }
  }
  return fields;
}

void drop_field(Fields& fields, std::string_view name) {
  std::erase_if(fields, [name](const auto& field) { return beast::iequals(field.first, name); });
}

std::string format_head(std::string_view first_line, const Fields& fields) {
  std::string head = concat(first_line, "\r\n");
  for (const auto& [name, value] : fields) {
    if (value.find_first_of("\r\n") != std::string::npos) {
      throw Error(Code::kInvalidArgument,
                  concat("the value for the header ", name, " holds a line break"));
    }
    head += concat(name, ": ", value, "\r\n");
  }
  return head + "\r\n";
}

std::string format_head(std::string_view first_line, const Fields& fields,
                        std::optional<std::size_t> length) {
  std::string head = format_head(first_line, fields);
  head.resize(head.size() - 2);
  return head + (length ? concat("Content-Length: ", *length, "\r\n\r\n")
                        : "Transfer-Encoding: chunked\r\n\r\n");
}

std::string status_line(int status) {
  const std::string_view reason = beast::http::obsolete_reason(beast::http::int_to_status(status));
  return concat("HTTP/1.1 ", status, " ", reason);
}

std::string chunk_header(std::size_t size) {
  std::array<char, 16> digits{};
  return concat(
      std::string_view(digits.begin(), std::to_chars(digits.begin(), digits.end(), size, 16).ptr),
      "\r\n");
}

std::string format_chunk(std::string_view bytes) {
  return concat(chunk_header(bytes.size()), bytes, "\r\n");
}

}  // namespace cloche::http
