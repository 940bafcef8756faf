#include "clients/nvsentinel/connector.h"

#include <fmt/core.h>
#include <grpcpp/create_channel.h>
#include <nvsentinel/connector.grpc.pb.h>

#include "base/error.h"
#include "base/files.h"
#include "base/random.h"

namespace muster::nvsentinel {
namespace {

using datamodels::Health;

void encode(const HealthEvent& event, bool store_only, Health& out) {
  out.set_version(1);
  out.set_agent("muster");
  out.set_component_class(event.component_class);
  out.set_check(event.check);
  out.set_node(event.node);
  out.set_fatal(event.fatal);
  out.set_healthy(event.healthy);
  out.set_advice(static_cast<int>(event.advice));
  out.set_handling(store_only ? Health::STORE_ONLY : Health::REMEDIATE);
  out.mutable_time()->set_seconds(since_epoch(current_time()) / std::chrono::seconds(1));
  Health::Part& part = *out.add_parts();
  part.set_type("v1/Node");
  part.set_name(event.node);
  // Protobuf refuses a string that is not UTF-8.
  out.set_message(printable(event.message));
  for (const std::string& code : event.codes) out.add_codes(printable(code));
  for (const auto& [key, value] : event.details) (*out.mutable_details())[key] = printable(value);
  if (!event.skip_quarantine) return;
  out.mutable_quarantine()->set_skip(true);
  out.mutable_drain()->set_skip(true);
}

std::shared_ptr<grpc::Channel> open_channel(const Connector& connector) {
  const std::string address = (connector.address.starts_with('/') ? "unix://" : "") + connector.address;
  const auto credentials =
      connector.authority_file.empty()
          ? grpc::InsecureChannelCredentials()
          : grpc::SslCredentials({.pem_root_certs = read_text_file(connector.authority_file)});
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Otherwise the channel inherits an earlier channel's wait before reconnecting.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Some releases of gRPC would send the path, which is no valid authority.
  if (address.starts_with("unix:")) arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

}  // namespace

void send(const Connector& connector, const std::vector<HealthEvent>& events, const std::string& key) {
  datamodels::Batch batch;
  batch.set_version(1);
  for (const HealthEvent& event : events) encode(event, connector.store_only, *batch.add_events());
  grpc::ClientContext call;
  call.set_deadline(std::chrono::system_clock::now() + connector.patience);
  call.AddMetadata("idempotency-key", fmt::format("muster-{:016x}", stable_hash(key)));
  if (!connector.token_file.empty())
    call.AddMetadata("authorization", "Bearer " + printable(trim(read_text_file(connector.token_file))));
  datamodels::Accepted accepted;
  const grpc::Status status = datamodels::PlatformConnector::Stub(open_channel(connector))
                                  .HealthEventOccurredV1(&call, batch, &accepted);
  if (status.ok()) return;
  const bool denied = status.error_code() == grpc::PERMISSION_DENIED;
  throw CouldNotTest("NVSentinel at {} took no events: {}{}", connector.address, status.error_message(),
                     denied ? "; to name other nodes, the service account must be in its "
                              "global.platformConnectorAuth.crossNodeServiceAccounts"
                            : "");
}

}  // namespace muster::nvsentinel
