#include "features/nvlink/rpc/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/resource_quota.h>

#include "base/error.h"
#include "base/tcp.h"
#include "features/nvlink/rpc/quiet.h"
#include "features/nvlink/rpc/service.h"

namespace muster::nvlink {
namespace {

constexpr int kMostThreads = 512;

std::shared_ptr<grpc::ServerCredentials> server_credentials(const TlsFiles& tls) {
  if (tls.certificate.empty()) return grpc::InsecureServerCredentials();
  // A certificate is asked for and not required, since a token will do as well.
  grpc::SslServerCredentialsOptions options(tls.authority.empty()
                                                ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                                : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.authority;
  options.pem_key_cert_pairs.push_back({tls.key, tls.certificate});
  return grpc::SslServerCredentials(options);
}

}  // namespace

void check_protection(const Listening& listening) {
  const bool encrypted = !listening.tls.certificate.empty();
  if (!listening.address.is_loopback() && !(encrypted && listening.access)) {
    throw InvalidInput(
        "{} is not loopback, so it needs TLS and known clients: give --tls-cert, "
        "--tls-key and --access",
        listening.address.text());
  }
  if (!listening.tls.authority.empty() && !(encrypted && listening.access))
    throw InvalidInput(
        "--tls-ca is for clients' certificates, and so needs --tls-cert, --tls-key and --access");
}

struct Server::Running {
  std::unique_ptr<grpc::Service> service;
  std::unique_ptr<grpc::Server> server;
  int port = 0;
};

Server::Server(PartitionController& controller, const Listening& listening)
    : running_(std::make_unique<Running>()) {
  check_protection(listening);
  quieten_grpc();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  running_->service = make_service(controller, listening.access);
  grpc::ResourceQuota quota;
  grpc::ServerBuilder builder;
  builder.SetResourceQuota(quota.SetMaxThreads(kMostThreads));
  // Otherwise a second server would silently share the port, and get half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Frees the thread of a watcher whose host has died.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddListeningPort(listening.address.text(), server_credentials(listening.tls), &running_->port);
  builder.RegisterService(running_->service.get());
  running_->server = builder.BuildAndStart();
  if (running_->server && running_->port != 0) return;
  // gRPC does not tell why, and the system does.
  listen_tcp(listening.address.text());
  throw CouldNotTest("cannot listen on " + listening.address.text());
}

Server::~Server() {
  running_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
}

int Server::port() const { return running_->port; }

}  // namespace muster::nvlink
