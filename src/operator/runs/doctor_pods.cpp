#include "operator/runs/doctor_pods.h"

#include <list>

#include "backends/kubernetes/kubernetes_backend.h"
#include "clients/kube/object.h"
#include "model/cluster/kubernetes_nodes.h"
#include "node/agent/pod_verbs.h"
#include "operator/runs/planning.h"
#include "run/plan/resolve.h"

namespace muster::runs {
namespace {

class DoctorPods final : public Backend {
 public:
  DoctorPods(kube::Client client, RunSettings settings, std::string image, Warn warn)
      : client_(std::move(client)),
        nodes_(client_, kube::kNodes, {}, kube::trim_node),
        image_(std::move(image)),
        settings_(std::move(settings)),
        warn_(std::move(warn)) {
    nodes_.start();
    nodes_.wait_until_synced(std::chrono::seconds(30));
  }

  ~DoctorPods() override {
    inner_.reset();
    try {
      if (!owner_.is_null()) client_.remove(kube::kConfigMaps, kube::key_of(owner_));
    } catch (const CouldNotTest& error) {
      warn_("the ConfigMap " + kube::key_of(owner_).text() + " is left: " + error.what());
    }
  }

  Cluster inventory() override {
    return read_cluster([&](const auto& visit) { nodes_.for_each(visit); });
  }

  void open(const Strings& nodes, Cluster& cluster) override {
    std::map<bool, Strings> by_gpus;
    for (const std::string& node : nodes) by_gpus[cluster.find(node)->gpus > 0].push_back(node);
    for (const auto& [has_gpus, names] : by_gpus) plan(names, has_gpus, cluster);
    for (const std::string& node : nodes) {
      if (!cohorts_.contains(node))
        cluster.find(node)->not_ready = "a run would leave it out; muster render says why";
    }
    // This ConfigMap owns the pods, so deleting it clears them away even if this process is killed.
    Doc owner = kube::new_object(kube::kConfigMaps, {client_.config().ns, ""});
    kube::at(owner, {"metadata"}).erase("name");
    kube::at(owner, {"metadata", "generateName"}) = "muster-doctor-";
    owner_ = client_.create(kube::kConfigMaps, owner);
    inner_ = kubernetes::make_kubernetes_backend(client_, survey_site(client_, owner_, settings_), nodes_, {},
                                                 interventions_, {});
  }

  std::vector<Invocation> describe(const Launch& launch) const override {
    return inner_->describe(in_own_pod(launch));
  }
  void start(const Launch& launch) override { inner_->start(in_own_pod(launch)); }
  void stop(const std::string& job) override { inner_->stop(job); }
  /// The operator's backend does not wake for an interrupt.
  std::vector<Event> wait(Time until) override {
    return inner_->wait(std::min(until, now() + std::chrono::seconds(1)));
  }
  Strings close() override { return inner_ ? inner_->close() : Strings(); }

 private:
  /// A run's own planning decides which devices and networks the pods ask for.
  void plan(const Strings& nodes, bool with_gpus, const Cluster& cluster) {
    Certification certification;
    certification.categories.push_back(
        {.category = with_gpus ? "communication/gpu-all-reduce" : "communication/cpu-all-reduce"});
    certification.target.node_names = nodes;
    WorkflowSpec& workflow =
        workflows_.emplace_back(resolve_workflows(certification, settings_.catalog, cluster, true).at(0));
    for (Cohort& cohort : workflow.cohorts) {
      cohort.workload.launch = LaunchKind::kExec;
      if (!image_.empty()) cohort.workload.image = image_;
      if (cohort.workload.image.empty()) cohort.workload.image = settings_.probe_image;
      for (const Domain& domain : cohort.domains) {
        for (const std::string& node : domain.nodes) cohorts_[node] = &cohort;
      }
    }
  }

  Launch in_own_pod(Launch launch) const {
    launch.cohort = cohorts_.at(launch.nodes.at(0));
    Command command = make_command(launch.cohort->workload, {});
    command.words = launch.command->words;
    command.words.insert(command.words.begin(), std::string(kPodProbeFolder) + "/muster-probe");
    launch.command = std::make_shared<Command>(std::move(command));
    return launch;
  }

  kube::Client client_;
  kube::Informer nodes_;
  std::string image_;
  RunSettings settings_;
  Warn warn_;
  std::list<WorkflowSpec> workflows_;
  std::map<std::string, const Cohort*> cohorts_;
  Doc owner_;
  kubernetes::Interventions interventions_;
  std::unique_ptr<Backend> inner_;
};

}  // namespace

std::unique_ptr<Backend> make_doctor_pods(kube::Client client, RunSettings settings, std::string image,
                                          Warn warn) {
  return std::make_unique<DoctorPods>(std::move(client), std::move(settings), std::move(image),
                                      std::move(warn));
}

}  // namespace muster::runs
