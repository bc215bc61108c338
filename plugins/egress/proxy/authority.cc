#include "plugins/egress/proxy/authority.h"

#include <ctime>

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "cloche/error.h"
#include "cloche/random.h"
#include "libs/net/address.h"

namespace cloche::egress {
namespace {

using net::expect;

constexpr std::int64_t kDay = 86400;
constexpr std::int64_t kAuthorityLife = 30L * 365 * kDay;

// A day on either side is the room for a guest's clock to be wrong.
constexpr std::int64_t kServerLife = 2 * kDay;
constexpr std::int64_t kReissueAfter = kDay;

using Extensions = std::vector<std::pair<int, std::string>>;

net::Key make_key() {
  net::Key key(EVP_EC_gen("P-256"));
  expect(key != nullptr, "make a key");
  return key;
}

// Without an issuer, it signs itself. Strict verifiers want the key usage and both key identifiers.
net::Certificate issue(const std::string& name, const net::Key& key, X509* issuer,
                       const net::Key& issuer_key, std::int64_t now, Extensions extensions) {
  constexpr const char* kOperation = "make a certificate";
  net::Certificate owner(::X509_new());
  X509* const made = owner.get();
  expect(made != nullptr, kOperation);
  const std::int64_t life = issuer == nullptr ? kAuthorityLife : kServerLife;
  issuer = issuer == nullptr ? made : issuer;

  const std::uint64_t serial = std::uint64_t{random_number()} << 31U | random_number();
  expect(::X509_set_version(made, X509_VERSION_3) == 1 &&
             ::ASN1_INTEGER_set_uint64(::X509_get_serialNumber(made), serial) == 1 &&
             ::ASN1_TIME_set(::X509_getm_notBefore(made), now - kDay) != nullptr &&
             ::ASN1_TIME_set(::X509_getm_notAfter(made), now + life) != nullptr &&
             ::X509_NAME_add_entry_by_txt(::X509_get_subject_name(made), "CN", MBSTRING_ASC,
                                          reinterpret_cast<const unsigned char*>(name.c_str()), -1,
                                          -1, 0) == 1 &&
             ::X509_set_issuer_name(made, ::X509_get_subject_name(issuer)) == 1 &&
             ::X509_set_pubkey(made, key.get()) == 1,
         kOperation);

  X509V3_CTX context{};
  ::X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  extensions.emplace_back(NID_subject_key_identifier, "hash");
  extensions.emplace_back(NID_authority_key_identifier, "keyid:always");
  for (const auto& [id, value] : extensions) {
    const std::unique_ptr<X509_EXTENSION, net::Freeing<X509_EXTENSION_free>> extension(
        ::X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    expect(extension && ::X509_add_ext(made, extension.get(), -1) == 1, kOperation);
  }

  expect(::X509_sign(made, issuer_key.get(), ::EVP_sha256()) > 0, kOperation);
  return owner;
}

std::string to_pem(const net::Certificate& certificate, const net::Key& key) {
  const net::Bio text(::BIO_new(::BIO_s_mem()));
  expect(::PEM_write_bio_X509(text.get(), certificate.get()) == 1 &&
             ::PEM_write_bio_PrivateKey(text.get(), key.get(), nullptr, nullptr, 0, nullptr,
                                        nullptr) == 1,
         "write a certificate");
  std::string pem(::BIO_ctrl_pending(text.get()), '\0');
  ::BIO_read(text.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

int choose_protocol(SSL* /*session*/, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* offered, unsigned size, void* /*context*/) {
  constexpr std::string_view kWanted = "\x08http/1.1";
  const std::size_t place =
      std::string_view(reinterpret_cast<const char*>(offered), size).find(kWanted);
  if (place == std::string_view::npos) {
    return SSL_TLSEXT_ERR_NOACK;
  }
  *chosen = offered + place + 1;
  *chosen_size = kWanted.size() - 1;
  return SSL_TLSEXT_ERR_OK;
}

net::TlsContext make_server_context() {
  net::TlsContext context(::SSL_CTX_new(::TLS_server_method()));
  expect(context != nullptr, "set up TLS");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  ::SSL_CTX_set_alpn_select_cb(context.get(), choose_protocol, nullptr);

  // Nothing of one connection is kept for the next, which may be another sandbox's.
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  ::SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  ::SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

}  // namespace

Authority::Authority(const Path& file) {
  std::string pem;
  if (std::filesystem::exists(file)) {
    pem = read_file(file);
    const net::Bio text(::BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
    certificate_.reset(::PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr));
    key_.reset(::PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, nullptr));
    expect(certificate_ && key_, concat("read ", file, " (remove it to get a new authority)"));
  } else {
    key_ = make_key();
    certificate_ = issue("Cloche node " + random_name(), key_, nullptr, key_, std::time(nullptr),
                         {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                          {NID_key_usage, "critical,keyCertSign,cRLSign"}});
    pem = to_pem(certificate_, key_);
    make_private_dirs(file.parent_path());
    replace_file(file, pem);
  }
  pem_ = net::certificates_in(pem);
}

net::TlsSession Authority::session_for(const std::string& host, std::int64_t now) {
  if (!context_) {
    server_key_ = make_key();
    context_ = make_server_context();
  }

  const Issued* issued = issued_.find(host);
  if (issued == nullptr || now < issued->at || now >= issued->at + kReissueAfter) {
    net::Certificate fresh =
        issue("Cloche egress proxy", server_key_, certificate_.get(), key_, now,
              {{NID_basic_constraints, "critical,CA:FALSE"},
               {NID_key_usage, "critical,digitalSignature"},
               {NID_ext_key_usage, "serverAuth"},
               {NID_subject_alt_name, concat(net::Address::parse(host) ? "IP:" : "DNS:", host)}});
    issued = &issued_.put(host, {.certificate = std::move(fresh), .at = now});
  }

  net::TlsSession session(::SSL_new(context_.get()));
  expect(session && ::SSL_use_certificate(session.get(), issued->certificate.get()) == 1 &&
             ::SSL_use_PrivateKey(session.get(), server_key_.get()) == 1,
         "set up TLS");
  ::SSL_set_accept_state(session.get());
  return session;
}

}  // namespace cloche::egress
