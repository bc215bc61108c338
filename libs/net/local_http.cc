#include "libs/net/local_http.h"

#include "cloche/error.h"

namespace cloche::net {
namespace {

std::string head_of(std::string_view verb, std::string_view target, const char* type,
                    std::optional<std::size_t> length) {
  return http::format_head(concat(verb, " ", target, " HTTP/1.1"),
                           {{"Host", "localhost"}, {"Content-Type", type}}, length);
}

}  // namespace

Task<Answer> LocalHttp::ask(std::string verb, std::string target, std::string json) {
  Answer answer;
  answer.status = co_await begin(std::move(verb), std::move(target), std::move(json));
  answer.body = co_await read_rest();
  co_return answer;
}

// A server that refuses may stop reading, and its answer then says why.
Task<Answer> LocalHttp::upload(std::string target, int source) {
  const std::string head = head_of("POST", target, "application/x-tar", std::nullopt);
  StreamBuffer buffer;
  for (bool wanted = co_await stream_.write(head); wanted;) {
    const std::string_view piece = co_await buffer.read(source);
    const std::string header = http::chunk_header(piece.size());
    const bool taken = co_await stream_.write(header, piece, "\r\n");
    wanted = taken && !piece.empty();
  }

  Answer answer;
  answer.status = co_await read_status();
  answer.body = co_await read_rest();
  co_return answer;
}

Task<int> LocalHttp::begin(std::string verb, std::string target, std::string json) {
  const std::string head = head_of(verb, target, "application/json", json.size());
  co_await stream_.write(head, json);
  co_return co_await read_status();
}

Task<int> LocalHttp::read_status() {
  const http::Head* head = co_await stream_.read_head();
  if (head == nullptr) {
    throw Error(Code::kUnreachable, "it hung up without an answer");
  }
  co_return head->status;
}

}  // namespace cloche::net
