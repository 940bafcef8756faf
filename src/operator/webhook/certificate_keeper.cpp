#include "operator/webhook/certificate_keeper.h"

#include "base/bytes/bytes.h"
#include "clients/kube/object.h"
#include "operator/webhook/certificates.h"

namespace muster::webhook {
namespace {

constexpr Duration kCertificateLifetime = std::chrono::days(365);

void each_stored_part(CertificateSet& set,
                      const std::function<void(const char* key, std::string& pem)>& visit) {
  visit("tls.crt", set.serving.certificate);
  visit("tls.key", set.serving.key);
  visit("next.crt", set.next.certificate);
  visit("next.key", set.next.key);
  visit("previous.crt", set.previous);
}

std::string host_of(const Doc& address) {
  if (const Doc& service = address["service"]; !service.is_null())
    return service["name"].text() + "." + service["namespace"].text() + ".svc";
  const std::string url = address["url"].text();
  const std::string rest = url.substr(url.find("//") + 2);
  return rest.starts_with('[') ? rest.substr(1, rest.find(']') - 1)
                               : rest.substr(0, rest.find_first_of(":/"));
}

}  // namespace

void CertificateKeeper::refresh() {
  const Doc configuration = client_.get(kWebhookConfigurations, {"", name_});
  Strings hosts;
  for (const Doc& webhook : configuration["webhooks"].items()) {
    if (std::string host = host_of(webhook["clientConfig"]); !contains(hosts, host))
      hosts.push_back(std::move(host));
  }
  if (hosts.empty()) throw CouldNotTest("the {} {} has no webhooks", kWebhookConfigurations.name, name_);

  const kube::Key secret{client_.config().ns, name_};
  CertificateSet set;
  const auto renew = [&](Doc& stored) {
    each_stored_part(
        set, [&](const char* key, std::string& pem) { pem = from_base64(stored["data"][key].text()); });
    set = renewed(set, hosts, current_time(), kCertificateLifetime);
    each_stored_part(set, [&](const char* key, std::string& pem) {
      Doc& data = kube::at(stored, {"data"});
      pem.empty() ? data.erase(key) : void(data.set(key, to_base64(pem)));
    });
  };
  // The chart makes the Secret, so that the operator needs rights to that one alone.
  while (!client_.modify(kube::kSecrets, secret, renew))
    client_.create_if_absent(kube::kSecrets, kube::new_object(kube::kSecrets, secret));

  client_.modify(kWebhookConfigurations, {"", name_}, [&](Doc& stored) {
    Doc::Array webhooks = stored["webhooks"].items();
    for (Doc& webhook : webhooks)
      kube::at(webhook, {"clientConfig"}).set("caBundle", to_base64(set.bundle()));
    stored.set("webhooks", Doc::array(std::move(webhooks)));
  });
  const std::scoped_lock lock(mutex_);
  identity_ = set.serving;
}

TlsIdentity CertificateKeeper::identity() const {
  const std::scoped_lock lock(mutex_);
  if (identity_.certificate.empty()) throw CouldNotTest("it has not been issued yet");
  return identity_;
}

}  // namespace muster::webhook
