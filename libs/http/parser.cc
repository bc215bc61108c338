#include "libs/http/parser.h"

#include <algorithm>
#include <cstring>
#include <variant>

#include <boost/beast/http/basic_parser.hpp>

#include "cloche/error.h"

namespace cloche::http {
namespace {

namespace beast = boost::beast;

constexpr std::size_t kFirstBufferSize = 4096;
constexpr std::size_t kMaxBufferSize = std::size_t{256} << 10;

// Keeps the head, and stops after each piece of the body.
template <bool kIsRequest>
class Collector : public beast::http::basic_parser<kIsRequest> {
 public:
  explicit Collector(std::size_t max_head_bytes = kMaxHeadBytes) {
    this->header_limit(max_head_bytes);
    this->body_limit(UINT64_MAX);
  }

  Head head;
  std::string_view piece;

 protected:
  using View = beast::string_view;
  using Failure = beast::error_code;

  void on_request_impl(beast::http::verb /*verb*/, View method, View target, int version,
                       Failure& /*error*/) override {
    head.method = method;
    head.target = target;
    head.is_http_1_0 = version < 11;
  }

  void on_response_impl(int status, View /*reason*/, int /*version*/, Failure& /*error*/) override {
    head.status = status;
  }

  void on_field_impl(beast::http::field /*field*/, View name, View value,
                     Failure& /*error*/) override {
    head.fields.emplace_back(lower_case(std::string(name)), value);
  }

  void on_header_impl(Failure& error) override {
    head.keep_alive = this->keep_alive();
    if (const auto length = this->content_length()) {
      head.content_length = *length;
    }

    // Beast would take the body of an unknown coding for the next message.
    if (head.field("transfer-encoding") && !this->chunked()) {
      error = beast::http::error::bad_transfer_encoding;
    }
  }

  std::size_t on_body_impl(View body, Failure& /*error*/) override {
    piece = body;
    return body.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, View body, Failure& error) override {
    return on_body_impl(body, error);
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/,
                         Failure& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, View /*extensions*/,
                            Failure& /*error*/) override {}
  void on_finish_impl(Failure& /*error*/) override {}
};

}  // namespace

class Parser::State {
  [[noreturn]] void throw_too_large() const {
    throw Error(Code::kTooLarge,
                concat("the HTTP head is over the limit of ", max_head_bytes_, " bytes"));
  }

  // False if it needs more.
  template <bool kIsRequest>
  bool advance(Collector<kIsRequest>& collector) {
    if (begin_ == end_) {
      return false;
    }

    beast::error_code error;
    begin_ += collector.put(boost::asio::const_buffer(&buffer_[begin_], end_ - begin_), error);
    if (error == beast::http::error::header_limit) {
      throw_too_large();
    }
    if (error && error != beast::http::error::need_more) {
      throw Error(Code::kInvalidArgument, concat("malformed HTTP: ", error.message()));
    }
    return !error;
  }

 public:
  State(Direction direction, std::size_t max_head_bytes)
      : direction_(direction), max_head_bytes_(max_head_bytes) {}

  std::span<char> space() {
    const bool was_full = end_ == buffer_.size();
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);

    if (was_full && buffer_.size() < kMaxBufferSize) {
      buffer_.resize(std::max(kFirstBufferSize, 2 * buffer_.size()));
    }
    if (end_ == buffer_.size()) {
      throw_too_large();
    }
    return std::span(buffer_).subspan(end_);
  }

  void filled(std::size_t size) { end_ += size; }

  void begin_message(bool answers_head) {
    if (direction_ == Direction::kRequests) {
      collector_.emplace<Collector<true>>(max_head_bytes_);
    } else {
      collector_.emplace<Collector<false>>(max_head_bytes_).skip(answers_head);
    }
  }

  const Head* head() {
    return std::visit(
        [this](auto& collector) -> const Head* {
          while (!collector.is_header_done()) {
            // Beast counts its limit only over what one call is given.
            const std::size_t before = begin_;
            const bool progressed = advance(collector);
            head_bytes_ += begin_ - before;
            if (head_bytes_ + (collector.is_header_done() ? 0 : end_ - begin_) > max_head_bytes_) {
              throw_too_large();
            }
            if (!progressed) {
              return nullptr;
            }
          }
          head_bytes_ = 0;
          return &collector.head;
        },
        collector_);
  }

  std::string_view body() {
    return std::visit(
        [this](auto& collector) {
          collector.piece = {};
          while (collector.piece.empty() && !collector.is_done() && advance(collector)) {
          }
          return collector.piece;
        },
        collector_);
  }

  [[nodiscard]] bool message_ended() const {
    return std::visit([](const auto& collector) { return collector.is_done(); }, collector_);
  }

  void end_of_stream() {
    beast::error_code error;
    std::visit([&error](auto& collector) { collector.put_eof(error); }, collector_);
    if (error) {
      throw Error(Code::kInvalidArgument, "the HTTP message was cut short");
    }
  }

  std::string take_unread() {
    const std::size_t begin = std::exchange(begin_, end_);
    return buffer_.substr(begin, end_ - begin);
  }

 private:
  Direction direction_;
  std::size_t max_head_bytes_;
  std::variant<Collector<true>, Collector<false>> collector_;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t head_bytes_ = 0;
};

Parser::Parser(Direction direction, std::size_t max_head_bytes)
    : state_(std::make_unique<State>(direction, max_head_bytes)) {}
Parser::Parser(Parser&&) noexcept = default;
Parser& Parser::operator=(Parser&&) noexcept = default;
Parser::~Parser() = default;

std::span<char> Parser::space() {
  return state_->space();
}

void Parser::filled(std::size_t size) {
  state_->filled(size);
}

void Parser::begin_message(bool answers_head) {
  state_->begin_message(answers_head);
}

const Head* Parser::head() {
  return state_->head();
}

std::string_view Parser::body() {
  return state_->body();
}

bool Parser::message_ended() const {
  return state_->message_ended();
}

void Parser::end_of_stream() {
  state_->end_of_stream();
}

std::string Parser::take_unread() {
  return state_->take_unread();
}

}  // namespace cloche::http
