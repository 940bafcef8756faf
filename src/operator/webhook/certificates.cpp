#include "operator/webhook/certificates.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "base/error.h"

namespace muster::webhook {
namespace {

using Buffer = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using PrivateKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

/// How far an API server's clock may be behind.
constexpr Duration kClockSkew = std::chrono::hours(1);

void must(bool succeeded) {
  if (!succeeded) throw CouldNotTest("OpenSSL cannot make the webhook's certificate");
}

bool is_address(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 || inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

time_t unix_seconds(Time time) { return std::chrono::floor<std::chrono::seconds>(since_epoch(time)).count(); }

Time time_of(const ASN1_TIME* stamp) {
  tm parts{};
  ASN1_TIME_to_tm(stamp, &parts);
  return from_epoch(std::chrono::seconds(timegm(&parts)));
}

void add_extension(X509* certificate, int kind, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, certificate, certificate, nullptr, nullptr, 0);
  const std::unique_ptr<X509_EXTENSION, decltype(&X509_EXTENSION_free)> extension(
      X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()), X509_EXTENSION_free);
  must(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
}

std::string written_by(const std::function<int(BIO*)>& write) {
  const Buffer buffer(BIO_new(BIO_s_mem()), BIO_free);
  must(buffer && write(buffer.get()) == 1);
  char* text = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(buffer.get(), &text));
  return {text, size};
}

Buffer reading(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

/// How much of its life is over at `now`. Empty if it cannot serve `hosts`.
std::optional<double> age_of(const TlsIdentity& identity, const Strings& hosts, Time now) {
  const Certificate certificate(
      PEM_read_bio_X509(reading(identity.certificate).get(), nullptr, nullptr, nullptr), X509_free);
  // With no callback, an encrypted key would ask the terminal for its password.
  const auto no_password = [](char*, int, int, void*) { return -1; };
  const PrivateKey key(PEM_read_bio_PrivateKey(reading(identity.key).get(), nullptr, no_password, nullptr),
                       EVP_PKEY_free);
  const bool usable =
      certificate && key && X509_check_private_key(certificate.get(), key.get()) == 1 &&
      std::ranges::all_of(hosts, [&](const std::string& host) {
        return (is_address(host) ? X509_check_ip_asc(certificate.get(), host.c_str(), 0)
                                 : X509_check_host(certificate.get(), host.c_str(), 0, 0, nullptr)) == 1;
      });
  ERR_clear_error();
  if (!usable) return std::nullopt;
  const Time start = time_of(X509_get0_notBefore(certificate.get()));
  const Time end = time_of(X509_get0_notAfter(certificate.get()));
  if (now < start || now >= end) return std::nullopt;
  return to_seconds(now - start) / to_seconds(end - start);
}

}  // namespace

TlsIdentity issue_certificate(const Strings& hosts, Time now, Duration lifetime) {
  const PrivateKey key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const Certificate owned(X509_new(), X509_free);
  X509* certificate = owned.get();
  const std::unique_ptr<BIGNUM, decltype(&BN_free)> serial(BN_new(), BN_free);
  must(key && owned && serial && BN_rand(serial.get(), 63, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1);
  // The certificates of one bundle differ in name, since a verifier may try only the first that matches.
  const std::string name = "muster webhook " + std::to_string(BN_get_word(serial.get()));
  X509_NAME* subject = X509_get_subject_name(certificate);
  must(X509_set_version(certificate, X509_VERSION_3) == 1 &&
       BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr &&
       X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC,
                                  reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
       X509_set_issuer_name(certificate, subject) == 1 && X509_set_pubkey(certificate, key.get()) == 1 &&
       ASN1_TIME_set(X509_getm_notBefore(certificate), unix_seconds(now - kClockSkew)) != nullptr &&
       ASN1_TIME_set(X509_getm_notAfter(certificate), unix_seconds(now + lifetime)) != nullptr);
  Strings names;
  for (const std::string& host : hosts) names.push_back((is_address(host) ? "IP:" : "DNS:") + host);
  add_extension(certificate, NID_subject_alt_name, join(names, ","));
  add_extension(certificate, NID_ext_key_usage, "serverAuth");
  must(X509_sign(certificate, key.get(), EVP_sha256()) > 0);
  return {written_by([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }),
          written_by([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

CertificateSet renewed(CertificateSet set, const Strings& hosts, Time now, Duration lifetime) {
  // Shares of the lifetime. In between, the API server learns to trust the next certificate.
  constexpr double kIssueNextAt = 0.5, kServeNextAt = 0.75;
  const std::optional<double> age = age_of(set.serving, hosts, now);
  if (!age_of(set.next, hosts, now)) set.next = {};
  const bool has_next = !set.next.certificate.empty();
  if (!age || (*age >= kServeNextAt && has_next)) {
    return {.serving = has_next ? std::move(set.next) : issue_certificate(hosts, now, lifetime),
            .previous = age ? std::move(set.serving.certificate) : ""};
  }
  if (*age >= kIssueNextAt && !has_next) set.next = issue_certificate(hosts, now, lifetime);
  return set;
}

}  // namespace muster::webhook
