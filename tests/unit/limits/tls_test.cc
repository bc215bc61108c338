// Limits on what TLS keeps.
#include <ctime>

#include "cloche/call.h"
#include "cloche/concurrency.h"
#include "core/host/host.h"
#include "libs/net/stream.h"
#include "plugins/egress/proxy/authority.h"
#include "tests/unit/support.h"

namespace cloche::net {
namespace {

class TlsLimits : public testing::Test {
 protected:
  TlsSession server_for(const std::string& name) { return authority.session_for(name, now); }

  core::Host host;
  ScratchFolder folder;
  egress::Authority authority{folder / "authority.pem"};
  std::int64_t now = std::time(nullptr);
};

TEST_F(TlsLimits, IssuedCertificates) {
  const TlsSession first = server_for("first.test");
  const auto is_kept = [&] {
    return ::SSL_get_certificate(server_for("first.test").get()) ==
           ::SSL_get_certificate(first.get());
  };

  for (int number = 1; number < 1024; ++number) {
    server_for(concat("host", number, ".test"));
  }
  EXPECT_TRUE(is_kept());
  server_for("beyond.test");
  EXPECT_FALSE(is_kept());
}

// The server asks for new handshakes, and the client, which only reads, declines each.
TEST_F(TlsLimits, UnsentAnswers) {
  const TlsContext context(::SSL_CTX_new(::TLS_client_method()));
  SSL_CTX_set_max_proto_version(context.get(), TLS1_2_VERSION);
  ::SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  TlsSession client_session(::SSL_new(context.get()));
  TlsSession server_session = server_for("any.test");
  SSL* answering = client_session.get();
  SSL* asking = server_session.get();
  ::SSL_set_connect_state(answering);
  ::SSL_clear_options(asking, SSL_OP_NO_RENEGOTIATION);

  auto [near_end, far_end] = make_socket_pair();
  Stream client(std::move(near_end));
  Stream server(std::move(far_end));
  host.run(all_of(client.start_tls(std::move(client_session)),
                  server.start_tls(std::move(server_session))));

  const auto ask = [&](std::size_t times) {
    for (; times > 0; --times) {
      ::SSL_renegotiate(asking);
      ::SSL_do_handshake(asking);
    }
    StreamBuffer buffer;
    host.run(all_of(discard(server.write("x")), discard(client.read(buffer))));
    return ::BIO_ctrl_pending(::SSL_get_wbio(answering));
  };

  const std::size_t of_one = ask(1);
  ASSERT_GT(of_one, 0);
  const std::size_t most = (std::size_t{1} << 20) / of_one;
  EXPECT_EQ(ask(most - 1), most * of_one);
  EXPECT_THAT(failure_of([&] { ask(1); }), HasSubstr("cannot answer TLS"));
}

}  // namespace
}  // namespace cloche::net
