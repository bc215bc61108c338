#include "plugins/egress/proxy/authority.h"

#include <ctime>

#include <openssl/pem.h>

#include "tests/unit/support.h"

namespace cloche::egress {
namespace {

constexpr std::int64_t kDay = 86400;

// What a strict client makes of the session's certificate at that time.
std::string verdict(const Authority& authority, const net::TlsSession& session, std::int64_t time,
                    const char* host = "api.example.com") {
  const net::Bio pem(::BIO_new_mem_buf(authority.certificate_pem().c_str(), -1));
  const net::Certificate root(::PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr));
  const std::unique_ptr<X509_STORE, net::Freeing<X509_STORE_free>> store(::X509_STORE_new());
  ::X509_STORE_add_cert(store.get(), root.get());

  const std::unique_ptr<X509_STORE_CTX, net::Freeing<X509_STORE_CTX_free>> check(
      ::X509_STORE_CTX_new());
  ::X509_STORE_CTX_init(check.get(), store.get(), ::SSL_get_certificate(session.get()), nullptr);
  ::X509_STORE_CTX_set_flags(check.get(), X509_V_FLAG_X509_STRICT);
  ::X509_STORE_CTX_set_time(check.get(), 0, time);
  ::X509_VERIFY_PARAM_set1_host(::X509_STORE_CTX_get0_param(check.get()), host, 0);
  ::X509_verify_cert(check.get());
  return ::X509_verify_cert_error_string(::X509_STORE_CTX_get_error(check.get()));
}

class Authorities : public testing::Test {
 protected:
  ScratchFolder folder;
  Authority authority{folder / "authority.pem"};
  std::int64_t now = std::time(nullptr);
};

TEST_F(Authorities, ACertificateIsForItsHostAloneAndSuitsAClockThatIsBehind) {
  const net::TlsSession session = authority.session_for("api.example.com", now);

  EXPECT_EQ(verdict(authority, session, now - 300), "ok");
  EXPECT_THAT(verdict(authority, session, now, "example.com"), HasSubstr("mismatch"));
}

TEST_F(Authorities, OneThatIsPastItsLifeIsIssuedAgain) {
  const std::int64_t later = now + 3 * kDay;

  EXPECT_THAT(verdict(authority, authority.session_for("api.example.com", now), later),
              HasSubstr("expired"));
  EXPECT_EQ(verdict(authority, authority.session_for("api.example.com", later), later), "ok");
}

TEST_F(Authorities, TheNextNodeHasTheSameOneAndGuestsGetNoKey) {
  Authority next(folder / "authority.pem");

  EXPECT_EQ(verdict(authority, next.session_for("api.example.com", now), now), "ok");
  EXPECT_THAT(next.certificate_pem(), testing::Not(HasSubstr("PRIVATE")));
}

}  // namespace
}  // namespace cloche::egress
