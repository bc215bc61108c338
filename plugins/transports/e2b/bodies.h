// Reading the body of an upload, a piece at a time, so that memory stays flat.
#pragma once

#include <optional>
#include <string_view>

#include "libs/http/exchange.h"
#include "libs/inflate/inflater.h"
#include "plugins/transports/e2b/multipart.h"

namespace cloche::e2b {

// With its gzip undone.
class Body {
 public:
  explicit Body(http::Exchange& exchange);

  // Valid until the next read. Empty at its true end: one that is cut short throws.
  Task<std::string_view> read();

 private:
  http::Exchange* exchange_;
  std::optional<Inflater> inflater_;
  std::string_view compressed_;  // What the inflater has yet to take.
};

// The parts of a body that is a form.
class Form {
 public:
  Form(Body& body, std::string_view content_type) : body_(&body), parser_(content_type) {}

  // Goes to the next part, and gives its head. Nothing after the last, when all has been read.
  Task<std::optional<FormPiece>> next_part();

  // The part's content, as Body gives it.
  Task<std::string_view> read();

 private:
  Body* body_;
  MultipartParser parser_;
  std::optional<FormPiece> ahead_;  // What has ended the part.
};

}  // namespace cloche::e2b
