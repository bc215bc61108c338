#include "libs/net/tls.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "cloche/environment.h"
#include "cloche/error.h"
#include "cloche/wait.h"
#include "libs/net/address.h"
#include "libs/net/identity.h"

namespace cloche::net {
namespace {

TlsContext make_client_context(const std::optional<Path>& extra_ca) {
  TlsContext context(::SSL_CTX_new(::TLS_client_method()));
  expect(context && ::SSL_CTX_set_default_verify_paths(context.get()) == 1, "set up TLS");
  if (extra_ca) {
    expect(::SSL_CTX_load_verify_file(context.get(), extra_ca->c_str()) == 1,
           concat("read the certificates in ", *extra_ca));
  }
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  ::SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  return context;
}

TlsSession client_session(const TlsContext& context, const std::string& host) {
  TlsSession session(::SSL_new(context.get()));
  expect(session != nullptr, "set up TLS");
  ::SSL_set_connect_state(session.get());

  if (Address::parse(host)) {
    expect(::X509_VERIFY_PARAM_set1_ip_asc(::SSL_get0_param(session.get()), host.c_str()) == 1,
           "set up TLS");
  } else {
    ::SSL_set_hostflags(session.get(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    expect(::SSL_set1_host(session.get(), host.c_str()) == 1 &&
               SSL_set_tlsext_host_name(session.get(), host.c_str()) == 1,
           "set up TLS");
  }
  return session;
}

}  // namespace

void expect(bool worked, std::string_view operation) {
  if (!worked) {
    const char* cause = ::ERR_reason_error_string(::ERR_peek_last_error());
    ::ERR_clear_error();
    throw Error(Code::kInternal,
                concat("cannot ", operation, ": ", cause != nullptr ? cause : "OpenSSL failed"));
  }
}

void ClientTrust::identify_with(const Path& cert_file, const Path& key_file) {
  context_ = make_client_context(extra_ca_);
  use_certificate(context_, cert_file, key_file);
}

Task<TlsSession> ClientTrust::session_for(std::string host) {
  if (!context_) {
    TlsContext made;
    const auto make = [&] { made = make_client_context(extra_ca_); };
    co_await blocking(make);
    context_ = std::move(made);
  }
  co_return client_session(context_, host);
}

std::string certificates_in(std::string_view pem) {
  std::string certificates;
  bool inside = false;
  for (const std::string_view untrimmed : split(pem, "\r\n")) {
    const std::string_view line = trim(untrimmed);
    if (line.ends_with("-----BEGIN CERTIFICATE-----")) {
      certificates += "-----BEGIN CERTIFICATE-----\n";
      inside = true;
    } else if (inside) {
      certificates.append(line).append("\n");
      inside = !line.starts_with("-----");
    }
  }
  return certificates;
}

std::string host_certificates() {
  const Path file = variable("SSL_CERT_FILE").value_or(::X509_get_default_cert_file());
  return certificates_in(try_read_file(file).value_or(""));
}

}  // namespace cloche::net
