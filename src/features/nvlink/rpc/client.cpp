#include "features/nvlink/rpc/client.h"

#include <grpcpp/grpcpp.h>
#include <muster/fabric/v1/controller.grpc.pb.h>

#include <thread>

#include "base/error.h"
#include "features/nvlink/control/access.h"
#include "features/nvlink/rpc/messages.h"
#include "features/nvlink/rpc/quiet.h"
#include "features/nvlink/rpc/transport.h"

namespace muster::nvlink {
namespace {

using Stub = v1::NMXController::Stub;

constexpr const char* kGateway = "muster";

std::shared_ptr<grpc::Channel> open_channel(const Address& address, const ControllerEndpoint& endpoint) {
  quieten_grpc();
  const TlsFiles tls = read_tls_files(endpoint.ca_file, endpoint.certificate_file, endpoint.key_file);
  const bool plain = address.is_loopback() && tls.authority.empty() && tls.certificate.empty();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(256 << 20);
  // A proxy that is set for downloads cannot reach into the cluster.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Otherwise a new channel would inherit the back-off of one that has failed.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel("dns:///" + address.text(),
                                   plain ? grpc::InsecureChannelCredentials()
                                         : grpc::SslCredentials({tls.authority, tls.key, tls.certificate}),
                                   arguments);
}

Done done_of(const v1::ChangeReply& reply) {
  return {reply.message(), reply.revision(), static_cast<int>(reply.partition_id())};
}

}  // namespace

struct Client::Connection {
  ControllerEndpoint endpoint;
  Address address;
  /// Null after a failure. The next call reads the files again, which may have been renewed.
  std::unique_ptr<Stub> stub;
  std::string token;

  void open() {
    token = endpoint.token_file.empty() ? "" : read_token(endpoint.token_file);
    stub = v1::NMXController::NewStub(open_channel(address, endpoint));
  }

  void prepare(grpc::ClientContext& context, Duration patience) {
    try {
      if (!stub) open();
    } catch (const InvalidInput& error) {
      throw CouldNotTest(error.what());
    }
    context.set_deadline(std::chrono::system_clock::now() + patience);
    if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
  }

  [[noreturn]] void fail(const grpc::Status& status, bool changes) {
    const grpc::StatusCode code = status.error_code();
    if (code == grpc::PERMISSION_DENIED) throw Refusal(Code::kDenied, status.error_message());
    stub.reset();
    const bool never_sent =
        contains(status.error_message(), "failed to connect") || contains(status.error_message(), "DNS");
    const std::string cause = code == grpc::UNAUTHENTICATED ? "does not know this token or certificate"
                              : code == grpc::DEADLINE_EXCEEDED
                                  ? "did not answer within " + format_duration(endpoint.timeout)
                                  : "cannot be reached: " + status.error_message();
    throw CouldNotTest("the partition controller at {} {}{}", address.text(), cause,
                       changes && !never_sent && code != grpc::UNAUTHENTICATED
                           ? "; the change may have been made, which `muster fabric log` will show"
                           : "");
  }

  template <class Reply>
  void check(const Reply& reply) const {
    if (reply.return_code() == v1::NMX_ST_SUCCESS) return;
    const bool known = v1::ReturnCode_IsValid(reply.return_code());
    throw Refusal(known ? static_cast<Code>(reply.return_code()) : Code::kInternal, reply.message());
  }

  template <class Request, class Reply>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Reply*);

  template <class Request, class Reply>
  Reply call_once(Method<Request, Reply> method, Request& request) {
    request.set_gateway_id(kGateway);
    grpc::ClientContext context;
    prepare(context, endpoint.timeout);
    Reply reply;
    const grpc::Status status = (stub.get()->*method)(&context, request, &reply);
    if (!status.ok()) fail(status, std::is_same_v<Reply, v1::ChangeReply>);
    return reply;
  }

  void say_hello() {
    v1::HelloRequest hello;
    hello.set_major_version(1);
    check(call_once(&Stub::Hello, hello));
  }

  template <class Request, class Reply>
  Reply call(Method<Request, Reply> method, Request& request) {
    Reply reply = call_once(method, request);
    if (reply.return_code() == v1::NMX_ST_CONNECTION_NOT_VALID) {
      say_hello();
      reply = call_once(method, request);
    }
    check(reply);
    return reply;
  }
};

Client::Client(const ControllerEndpoint& endpoint)
    : connection_(
          std::make_unique<Connection>(Connection{endpoint, parse_address(endpoint.address, kGrpcPort)})) {
  connection_->open();
}

Client::~Client() = default;

Snapshot Client::snapshot(const std::string& domain) {
  v1::Query query;
  query.set_domain(printable(domain));
  const v1::DomainsReply reply = connection_->call(&Stub::GetDomains, query);
  Snapshot snapshot{.revision = reply.revision()};
  for (const v1::Domain& message : reply.domains()) snapshot.domains.push_back(read_message(message));
  for (const auto& host : reply.lone_hosts())
    snapshot.lone_hosts.push_back({host.hostname(), host.problem()});
  return snapshot;
}

bool Client::wait_for_change(uint64_t revision, Duration patience) {
  v1::ChangeQuery query;
  query.set_gateway_id(kGateway);
  grpc::ClientContext context;
  connection_->prepare(context, patience);
  const auto stream = connection_->stub->WatchChanges(&context, query);
  bool answered = false;
  bool changed = false;
  // A server that wants a Hello has been restarted, and its reply has no revision.
  for (v1::ChangesReply reply; !changed && stream->Read(&reply); answered = true)
    changed = reply.revision() != revision;
  if (changed) context.TryCancel();
  const grpc::Status status = stream->Finish();
  if (changed) return true;
  const bool time_is_up = status.error_code() == grpc::DEADLINE_EXCEEDED ||
                          std::chrono::system_clock::now() >= context.deadline();
  if (status.error_code() == grpc::RESOURCE_EXHAUSTED) {
    std::this_thread::sleep_until(context.deadline());
  } else if (!time_is_up) {
    connection_->fail(status, false);
  }
  if (answered) return false;
  // There was no room for a watcher, or the wait was too short to tell a slow server from a dead one.
  v1::Query state;
  return connection_->call(&Stub::GetDomainStateInfo, state).revision() != revision;
}

std::vector<Change> Client::changes(std::optional<uint64_t> after, const std::string& domain) {
  v1::ChangeQuery query;
  query.set_domain(printable(domain));
  if (after) query.set_after_revision(*after);
  const v1::ChangesReply reply = connection_->call(&Stub::GetChanges, query);
  std::vector<Change> changes;
  for (const v1::Change& message : reply.changes()) changes.push_back(read_message(message));
  return changes;
}

Done Client::edit(PartitionEdit::Verb verb, const PartitionEdit& edit) {
  constexpr std::array kMethods = {&Stub::CreatePartition, &Stub::DeletePartition, &Stub::AddGpusToPartition,
                                   &Stub::RemoveGpusFromPartition};
  v1::PartitionChange request;
  write_message(edit, request);
  return done_of(connection_->call(kMethods.at(static_cast<size_t>(verb)), request));
}

Done Client::apply(const std::vector<Tenancy>& tenancies) {
  v1::ApplyRequest request;
  for (const Tenancy& tenancy : tenancies) write_message(tenancy, *request.add_layouts());
  return done_of(connection_->call(&Stub::ApplyPartitions, request));
}

Done Client::set_links(const LinkEdit& edit) {
  v1::LinkChange request;
  write_message(edit, request);
  return done_of(connection_->call(&Stub::SetLinkState, request));
}

Done Client::reset(const std::string& domain, const Strings& members) {
  v1::ResetRequest request;
  request.set_domain(printable(domain));
  for (const std::string& member : members) request.add_members(member);
  return done_of(connection_->call(&Stub::ResetGpus, request));
}

Done Client::record(const std::vector<HostTraffic>& traffic) {
  v1::TrafficReport request;
  for (const HostTraffic& entry : traffic) {
    v1::TrafficReport::Host& host = *request.add_hosts();
    host.set_hostname(entry.host);
    host.set_bytes(entry.bytes);
    host.set_busy_seconds(entry.busy_seconds);
  }
  return done_of(connection_->call(&Stub::RecordTraffic, request));
}

Done Client::record(const std::vector<HostVerdict>& verdicts) {
  v1::VerdictReport request;
  for (const HostVerdict& entry : verdicts) {
    v1::VerdictReport::Verdict& verdict = *request.add_verdicts();
    verdict.set_hostname(entry.host);
    verdict.set_result(entry.result);
  }
  return done_of(connection_->call(&Stub::RecordVerdicts, request));
}

}  // namespace muster::nvlink
