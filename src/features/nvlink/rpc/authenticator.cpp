#include "features/nvlink/rpc/authenticator.h"

#include <grpc/grpc_security_constants.h>

#include <utility>

#include "features/nvlink/model/requests.h"

namespace muster::nvlink {

std::optional<CallerIdentity> Authenticator::identify(const grpc::ServerContext& context) const {
  if (!access_) return CallerIdentity{context.peer(), Role::kAdmin};
  const auto header = context.client_metadata().find("authorization");
  const std::string authorization = header == context.client_metadata().end()
                                        ? ""
                                        : std::string(header->second.begin(), header->second.end());
  // gRPC has refused the connection if a certificate does not verify.
  Strings names;
  if (const auto peer = context.auth_context()) {
    for (const char* property : {GRPC_X509_CN_PROPERTY_NAME, GRPC_X509_SAN_PROPERTY_NAME}) {
      for (const grpc::string_ref& name : peer->FindPropertyValues(property))
        names.emplace_back(name.begin(), name.end());
    }
  }
  return access_->identify(authorization, names);
}

void Authenticator::greet(const std::string& gateway) {
  constexpr size_t kMostGateways = 10'000;
  if (gateway.empty() || gateway.size() > 255)
    throw Refusal(Code::kBadParam, "give a gateway_id of up to 255 characters");
  const std::lock_guard lock(mutex_);
  if (recent_.size() == kMostGateways) earlier_ = std::exchange(recent_, {});
  recent_.insert(gateway);
}

void Authenticator::check_greeted(const std::string& gateway) {
  std::unique_lock lock(mutex_);
  if (recent_.contains(gateway)) return;
  if (!earlier_.contains(gateway)) throw Refusal(Code::kNoHello, "call Hello with this gateway_id first");
  lock.unlock();
  greet(gateway);
}

}  // namespace muster::nvlink
