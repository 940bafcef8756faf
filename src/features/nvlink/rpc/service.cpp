#include "features/nvlink/rpc/service.h"

#include <fmt/core.h>
#include <muster/fabric/v1/controller.grpc.pb.h>

#include <atomic>

#include "base/error.h"
#include "base/version.h"
#include "features/nvlink/model/lookup.h"
#include "features/nvlink/rpc/authenticator.h"
#include "features/nvlink/rpc/queries.h"

namespace muster::nvlink {
namespace {

/// Each holds a thread.
constexpr int kMostWatchers = 128;

class ControllerService final : public v1::NMXController::Service {
 public:
  using Context = grpc::ServerContext;
  using Status = grpc::Status;
  using Verb = PartitionEdit::Verb;

  ControllerService(PartitionController& controller, std::optional<Access> access)
      : controller_(controller), authenticator_(std::move(access)) {}

  Status Hello(Context* context, const v1::HelloRequest* request, v1::HelloReply* reply) override {
    return attempt(*context, Role::kReadOnly, *reply, [&](const CallerIdentity& caller) {
      if (request->major_version() > 1) throw InvalidInput("this server speaks version 1");
      authenticator_.greet(request->gateway_id());
      reply->set_major_version(1);
      reply->set_app_version(std::string(version()));
      reply->set_role(std::string(name_of(caller.role)));
    });
  }

  Status GetDomainProperties(Context* context, const v1::Query* request,
                             v1::DomainPropertiesReply* reply) override {
    return query(*context, *request, *reply);
  }
  Status GetDomainStateInfo(Context* context, const v1::Query* request,
                            v1::DomainStateReply* reply) override {
    return query(*context, *request, *reply);
  }
  Status GetComputeNodeInfoList(Context* context, const v1::Query* request,
                                v1::ComputeNodesReply* reply) override {
    return query(*context, *request, *reply);
  }
  Status GetSwitchNodeInfoList(Context* context, const v1::Query* request,
                               v1::SwitchNodesReply* reply) override {
    return query(*context, *request, *reply);
  }
  Status GetGpuInfoList(Context* context, const v1::GpuQuery* request, v1::GpusReply* reply) override {
    return query(*context, *request, *reply);
  }
  Status GetTopologyInfo(Context* context, const v1::Query* request, v1::TopologyReply* reply) override {
    return query(*context, *request, *reply);
  }
  Status GetPartitionCount(Context* context, const v1::Query* request,
                           v1::PartitionCountReply* reply) override {
    return query(*context, *request, *reply);
  }
  Status GetPartitionIdList(Context* context, const v1::Query* request,
                            v1::PartitionIdsReply* reply) override {
    return query(*context, *request, *reply);
  }
  Status GetPartitionInfoList(Context* context, const v1::PartitionQuery* request,
                              v1::PartitionsReply* reply) override {
    return query(*context, *request, *reply);
  }
  Status GetDomains(Context* context, const v1::Query* request, v1::DomainsReply* reply) override {
    return query(*context, *request, *reply);
  }

  Status CreatePartition(Context* context, const v1::PartitionChange* request,
                         v1::ChangeReply* reply) override {
    return edit(*context, Verb::kCreate, *request, *reply);
  }
  Status DeletePartition(Context* context, const v1::PartitionChange* request,
                         v1::ChangeReply* reply) override {
    return edit(*context, Verb::kDelete, *request, *reply);
  }
  Status AddGpusToPartition(Context* context, const v1::PartitionChange* request,
                            v1::ChangeReply* reply) override {
    return edit(*context, Verb::kAdd, *request, *reply);
  }
  Status RemoveGpusFromPartition(Context* context, const v1::PartitionChange* request,
                                 v1::ChangeReply* reply) override {
    return edit(*context, Verb::kRemove, *request, *reply);
  }

  Status ApplyPartitions(Context* context, const v1::ApplyRequest* request, v1::ChangeReply* reply) override {
    return change(*context, request->gateway_id(), *reply, [&](Snapshot& snapshot) {
      std::vector<Tenancy> tenancies;
      for (const auto& layout : request->layouts()) tenancies.push_back(read_message(layout));
      return apply_tenancies(snapshot, tenancies);
    });
  }

  Status SetLinkState(Context* context, const v1::LinkChange* request, v1::ChangeReply* reply) override {
    return change(*context, request->gateway_id(), *reply,
                  [&](Snapshot& snapshot) { return set_links(snapshot, read_message(*request)); });
  }

  Status ResetGpus(Context* context, const v1::ResetRequest* request, v1::ChangeReply* reply) override {
    return change(*context, request->gateway_id(), *reply, [&](Snapshot& snapshot) {
      return reset_gpus(snapshot, request->domain(), {request->members().begin(), request->members().end()});
    });
  }

  Status RecordTraffic(Context* context, const v1::TrafficReport* request, v1::ChangeReply* reply) override {
    return change(*context, request->gateway_id(), *reply, [&](Snapshot& snapshot) {
      std::vector<HostTraffic> traffic;
      for (const auto& host : request->hosts())
        traffic.push_back({host.hostname(), host.bytes(), host.busy_seconds()});
      return add_traffic(snapshot, traffic);
    });
  }

  Status RecordVerdicts(Context* context, const v1::VerdictReport* request, v1::ChangeReply* reply) override {
    return administer(*context, request->gateway_id(), *reply, [&](const Caller& /*caller*/) {
      std::vector<HostVerdict> verdicts;
      for (const auto& verdict : request->verdicts())
        verdicts.push_back({verdict.hostname(), verdict.result()});
      return controller_.record(verdicts);
    });
  }

  Status GetChanges(Context* context, const v1::ChangeQuery* request, v1::ChangesReply* reply) override {
    return attempt(*context, Role::kReadOnly, *reply, [&](const CallerIdentity& /*caller*/) {
      authenticator_.check_greeted(request->gateway_id());
      list_changes(request->has_after_revision() ? std::optional(request->after_revision()) : std::nullopt,
                   domain_name(*request), *reply);
    });
  }

  Status WatchChanges(Context* context, const v1::ChangeQuery* request,
                      grpc::ServerWriter<v1::ChangesReply>* stream) override {
    v1::ChangesReply reply;
    Status status(grpc::RESOURCE_EXHAUSTED, fmt::format("{} clients are watching already", kMostWatchers));
    if (++watchers_ <= kMostWatchers) {
      status = attempt(*context, Role::kReadOnly, reply, [&](const CallerIdentity& /*caller*/) {
        authenticator_.check_greeted(request->gateway_id());
        send_changes(*context, *request, *stream);
      });
    }
    --watchers_;
    if (reply.return_code() != v1::NMX_ST_SUCCESS) stream->Write(reply);
    return status;
  }

 private:
  /// Runs `work` for a caller who has the role, and puts what it throws into the reply.
  template <class Reply>
  Status attempt(const Context& context, Role role, Reply& reply,
                 const std::function<void(const CallerIdentity&)>& work) {
    const std::optional<CallerIdentity> caller = authenticator_.identify(context);
    if (!caller) return {grpc::UNAUTHENTICATED, "the server knows no such token or certificate"};
    if (caller->role < role) {
      controller_.log(fmt::format("denied a change to {}, who may only read", caller->name));
      return {grpc::PERMISSION_DENIED, caller->name + " may only read"};
    }
    const auto refuse = [&](Code code, const std::exception& error) {
      reply.Clear();
      reply.set_return_code(static_cast<v1::ReturnCode>(code));
      reply.set_message(printable(error.what()));
    };
    try {
      work(*caller);
    } catch (const Refusal& refusal) {
      refuse(refusal.code(), refusal);
    } catch (const InvalidInput& error) {
      refuse(Code::kBadParam, error);
    } catch (const std::exception& error) {
      refuse(Code::kInternal, error);
    }
    return Status::OK;
  }

  template <class Request, class Reply>
  Status query(const Context& context, const Request& request, Reply& reply) {
    return attempt(context, Role::kReadOnly, reply, [&](const CallerIdentity& /*caller*/) {
      authenticator_.check_greeted(request.gateway_id());
      answer(*controller_.snapshot(), request, reply);
    });
  }

  Status administer(const Context& context, const std::string& gateway, v1::ChangeReply& reply,
                    const std::function<Done(const Caller&)>& work) {
    return attempt(context, Role::kAdmin, reply, [&](const CallerIdentity& caller) {
      authenticator_.check_greeted(gateway);
      const Done done = work({caller.name, gateway});
      reply.set_message(done.message);
      reply.set_revision(done.revision);
      reply.set_partition_id(done.partition);
    });
  }

  Status change(const Context& context, const std::string& gateway, v1::ChangeReply& reply,
                const std::function<Effect(Snapshot&)>& work) {
    return administer(context, gateway, reply,
                      [&](const Caller& caller) { return controller_.change(caller, work); });
  }

  Status edit(const Context& context, Verb verb, const v1::PartitionChange& request, v1::ChangeReply& reply) {
    return change(context, request.gateway_id(), reply,
                  [&](Snapshot& snapshot) { return edit_partition(snapshot, verb, read_message(request)); });
  }

  /// The log knows domains by name, and a request may give a UUID.
  std::string domain_name(const v1::ChangeQuery& request) const {
    const std::shared_ptr<const Snapshot> snapshot = controller_.snapshot();
    return request.domain().empty() ? "" : domains_named(*snapshot, request.domain())[0]->name;
  }

  void list_changes(std::optional<uint64_t> after, const std::string& domain, v1::ChangesReply& reply) {
    // All changes up to this revision are in the log by now.
    const uint64_t present = controller_.snapshot()->revision;
    const std::vector<Change> changes = controller_.changes(after, domain);
    for (const Change& entry : changes) write_message(entry, *reply.add_changes());
    const uint64_t last = changes.empty() ? 0 : changes.back().revision;
    reply.set_revision(after && changes.size() == kMostChangesAtOnce ? last : std::max(last, present));
  }

  void send_changes(const Context& context, const v1::ChangeQuery& request,
                    grpc::ServerWriter<v1::ChangesReply>& stream) {
    const std::string domain = domain_name(request);
    v1::ChangesReply reply;
    reply.set_revision(controller_.snapshot()->revision);
    uint64_t sent = request.has_after_revision() ? std::min(request.after_revision(), reply.revision())
                                                 : reply.revision();
    bool open = stream.Write(reply);
    while (open && !context.IsCancelled()) {
      if (controller_.snapshot_after(sent, std::chrono::milliseconds(200))->revision == sent) continue;
      reply.Clear();
      list_changes(sent, domain, reply);
      sent = reply.revision();
      // Changes to other domains are not reported.
      if (domain.empty() || reply.changes_size() > 0) open = stream.Write(reply);
    }
  }

  PartitionController& controller_;
  Authenticator authenticator_;
  std::atomic<int> watchers_ = 0;
};

}  // namespace

std::unique_ptr<grpc::Service> make_service(PartitionController& controller, std::optional<Access> access) {
  return std::make_unique<ControllerService>(controller, std::move(access));
}

}  // namespace muster::nvlink
