#include "libs/http/target.h"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/url/url_view.hpp>

#include "cloche/error.h"

namespace cloche::http {

Target parse_target(std::string_view text) {
  const auto url = boost::urls::parse_origin_form(text);
  if (!url) {
    throw Error(Code::kInvalidArgument,
                concat("the request target ", quote(text),
                       " is not a valid path and query; percent-encode special characters"));
  }

  Target target;
  for (std::string segment : url->segments()) {
    target.segments.push_back(std::move(segment));
  }

  // Clients write a space in a query as forms do.
  const boost::urls::encoding_opts plus_is_space(true);
  for (const auto& parameter : url->encoded_params()) {
    if (!parameter.key.empty()) {
      target.query.emplace_back(parameter.key.decode(plus_is_space),
                                parameter.value.decode(plus_is_space));
    }
  }
  return target;
}

std::string percent_encode(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string percent_decode(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string(text);
}

}  // namespace cloche::http
