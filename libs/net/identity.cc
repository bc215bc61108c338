#include "libs/net/identity.h"

#include <sys/stat.h>

#include "cloche/error.h"
#include "cloche/host.h"

namespace cloche::net {

void use_certificate(const TlsContext& context, const Path& cert_file, const Path& key_file) {
  // Or else OpenSSL would ask on the terminal for the password of an encrypted key.
  ::SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  try {
    open_file(cert_file, 0);
    open_file(key_file, 0);
    expect(::SSL_CTX_use_certificate_chain_file(context.get(), cert_file.c_str()) == 1,
           concat("read a certificate in PEM from ", cert_file));
    expect(::SSL_CTX_use_PrivateKey_file(context.get(), key_file.c_str(), SSL_FILETYPE_PEM) == 1 &&
               ::SSL_CTX_check_private_key(context.get()) == 1,
           concat("read that certificate's key, in PEM and with no password, from ", key_file));
  } catch (const Error& error) {
    throw Error(Code::kInvalidArgument, error.what());
  }
}

ServerIdentity::ServerIdentity(Path cert_file, Path key_file)
    : cert_file_(std::move(cert_file)),
      key_file_(std::move(key_file)),
      stamp_(stamp()),
      context_(load()) {}

TlsSession ServerIdentity::session() {
  if (std::string now = stamp(); now != stamp_) {
    stamp_ = std::move(now);
    try {
      context_ = load();
      log(CLOCHE_LOG_INFO, "using the new certificate in ", cert_file_);
    } catch (const Error& error) {
      log(CLOCHE_LOG_WARNING, "keeping the old certificate: ", error.what());
    }
  }

  TlsSession session(::SSL_new(context_.get()));
  expect(session != nullptr, "set up TLS");
  ::SSL_set_accept_state(session.get());
  return session;
}

std::string ServerIdentity::stamp() const {
  std::string both;
  for (const Path* file : {&cert_file_, &key_file_}) {
    struct stat status{};
    ::stat(file->c_str(), &status);
    both += concat(status.st_ino, " ", status.st_size, " ", status.st_ctim.tv_sec, ".",
                   status.st_ctim.tv_nsec, " ");
  }
  return both;
}

TlsContext ServerIdentity::load() const {
  TlsContext context(::SSL_CTX_new(::TLS_server_method()));
  expect(context != nullptr, "set up TLS");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  ::SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);

  // A ticket that comes unasked makes an idle connection look closed to many clients.
  ::SSL_CTX_set_num_tickets(context.get(), 0);
  use_certificate(context, cert_file_, key_file_);
  return context;
}

}  // namespace cloche::net
