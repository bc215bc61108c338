#include "bench/bare_beast.h"

#include <unistd.h>

#include <future>
#include <thread>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

namespace cloche::bench {
namespace {

namespace beast_http = boost::beast::http;
using boost::asio::ip::tcp;

struct Listener {
  boost::asio::io_context io;
  tcp::acceptor acceptor{io, {boost::asio::ip::address_v4::loopback(), 0}};
};

void serve(tcp::acceptor& acceptor) {
  boost::system::error_code error;
  tcp::socket socket = acceptor.accept(error);
  socket.set_option(tcp::no_delay(true));

  boost::beast::flat_buffer buffer;
  while (!error) {
    beast_http::request<beast_http::string_body> request;
    beast_http::read(socket, buffer, request, error);

    beast_http::response<beast_http::string_body> response(beast_http::status::ok, 11,
                                                           R"({"status":"ok"})");
    response.set(beast_http::field::content_type, "application/json");
    response.prepare_payload();
    if (!error) {
      beast_http::write(socket, response, error);
    }
  }
}

}  // namespace

BareBeast start_bare_beast() {
  auto listener = std::make_unique<Listener>();
  const unsigned port = listener->acceptor.local_endpoint().port();
  std::promise<pid_t> started;
  std::future<pid_t> thread = started.get_future();

  std::thread([listener = std::move(listener), started = std::move(started)]() mutable {
    started.set_value(::gettid());
    serve(listener->acceptor);
  }).detach();
  return {.url = "http://127.0.0.1:" + std::to_string(port), .thread = thread.get()};
}

}  // namespace cloche::bench
