#include "operator/gate/controller.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/logging/log.h"
#include "clients/kube/events.h"
#include "clients/kube/manager.h"
#include "model/scheduling/gate_contract.h"
#include "operator/crd/definition.h"
#include "operator/gate/decisions.h"
#include "operator/gate/live_cluster.h"
#include "operator/gate/pod_changes.h"
#include "operator/gate/views.h"

namespace muster::gate {
namespace {

using namespace std::chrono_literals;

constexpr kube::MetricName kDecisionsMetric{"muster_gang_transitions_total", "Gangs that entered each phase"};
/// How long a withdrawn gang's explanation outlasts its pods.
constexpr Duration kKeptWithdrawn = 10min;

class GangGate {
 public:
  GangGate(kube::Manager& manager, Duration bind_timeout)
      : manager_(manager),
        client_(manager.client()),
        bind_timeout_(bind_timeout),
        views_(manager),
        controller_(manager.controller("gang", [this](const kube::Key&) { return pass(); })) {
    views_.subscribe([this] { wake(); },
                     [this] {
                       if (watches_room_) wake();
                     });
    manager.informer(kind_, {}, [](Doc& gang) { gang.erase("status"); })
        .subscribe([this](const Doc& before, const Doc& after) {
          if (after.is_null()) is_stale_ = true;
          if (before.is_null() || after.is_null()) wake();
        });
  }

 private:
  /// Changes are gathered for longer than the last pass took, so that a busy cluster cannot occupy a whole
  /// core.
  void wake() { controller_.enqueue({"", "all"}, std::clamp<Duration>(2 * last_pass_.load(), 50ms, 5s)); }

  std::optional<Duration> pass() {
    const Time start = current_time();
    watches_room_ = true;
    again_.reset();
    site_.reset();
    topologies_.reset();
    load();
    for (GangResource& gang : gangs_) guarded(gang, [&] { carry_on(gang); });
    // What was given up is free again.
    site_.reset();
    for (GangResource* gang : queue()) guarded(*gang, [&] { decide(*gang); });
    watches_room_ =
        std::ranges::any_of(gangs_, [](const GangResource& gang) { return !gang.waiting().empty(); });
    // Grove's topologies are not watched, and nodes are avoided only for a while.
    if (watches_room_) again_within(30s);
    gangs_.clear();
    site_.reset();
    last_pass_ = current_time() - start;
    return again_;
  }

  /// This is the only writer of Gangs, so what it wrote last is more current than any informer.
  void load() {
    if (is_stale_.exchange(false)) {
      stored_.clear();
      try {
        for (Doc& gang : client_.list(kind_, {.ns = manager_.settings().watched_namespace}))
          stored_.emplace(kube::key_of(gang), std::move(gang));
      } catch (const kube::ApiError&) {
        is_stale_ = true;
        throw;
      }
    }
    std::map<kube::Key, std::vector<Doc>> members = views_.members();
    for (const auto& [key, gang] : stored_) members.try_emplace(key);
    if (std::erase_if(members, [&](const auto& gang) { return !manager_.serves(gang.first.ns); }) > 0)
      again_within(kube::ServedNamespaces::kRecheck);
    gangs_.clear();
    for (auto& [key, pods] : members)
      gangs_.emplace_back(stored_.contains(key) ? stored_.at(key) : kube::new_object(kind_, key),
                          std::move(pods));
  }

  /// One gang's trouble, such as a namespace that is being deleted, must not hold up the others.
  void guarded(const GangResource& gang, const std::function<void()>& work) {
    try {
      work();
    } catch (const kube::ApiError& error) {
      if (manager_.stopping().stop_requested()) throw;
      log_warning(fmt::format("gang {}: {}", gang.key().text(), error.what()));
      is_stale_ = true;
      again_within(error.conflict() ? 100ms : Duration(3s));
    }
  }

  void again_within(Duration delay) { again_ = std::min(delay, again_.value_or(delay)); }

  void carry_on(GangResource& gang) {
    if (gang.phase() == GangPhase::kReleasing) {
      // The informer may lag behind what another operator did.
      if (gang.status()["releasedAt"].is_null() || has_lost_a_pod(gang))
        gang.set_pods(views_.members_now(gang.key()));
      follow_release(gang, surroundings());
      store(gang);
    }
    if (gang.phase() == GangPhase::kReleasing) release(gang);
    if (gang.phase() == GangPhase::kWithdrawn && delete_withdrawn_pods(client_, gang)) return;
    if (gang.phase() == GangPhase::kReleasing || !gang.waiting().empty()) return;
    if (gang.pods().empty()) {
      retire(gang);
    } else {
      settle(gang, current_time());
      store(gang);
    }
  }

  /// By priority, then by age. A gang that does not fit lets smaller ones pass.
  std::vector<GangResource*> queue() {
    std::map<std::tuple<int64_t, std::string, kube::Key>, GangResource*> ordered;
    for (GangResource& gang : gangs_) {
      const auto being_withdrawn = [&](const PodPlacement& seat) {
        return seat.latest && gang.pod_of(seat) != nullptr && is_live(*gang.pod_of(seat));
      };
      const std::vector<const Doc*> waiting = gang.waiting();
      if (waiting.empty() || gang.phase() == GangPhase::kReleasing ||
          std::ranges::any_of(gang.seats(), being_withdrawn))
        continue;
      std::string oldest = "9999";
      for (const Doc* pod : waiting)
        oldest = std::min(oldest, (*pod)["metadata"]["creationTimestamp"].text());
      ordered[{-(*waiting[0])["spec"]["priority"].integer(), oldest, gang.key()}] = &gang;
    }
    std::vector<GangResource*> gangs;
    gangs.reserve(ordered.size());
    for (const auto& [rank, gang] : ordered) gangs.push_back(gang);
    return gangs;
  }

  void decide(GangResource& gang) {
    admit(gang, surroundings());
    if (gang.phase() == GangPhase::kReleasing) {
      gang.set_pods(views_.members_now(gang.key()));
      // The informer is about to hear of it.
      if (has_lost_a_pod(gang)) return;
      for (const PodPlacement& seat : gang.seats()) {
        if (seat.latest) site_->occupy(*gang.pod_of(seat), seat.node);
      }
    }
    store(gang);
    if (gang.phase() == GangPhase::kReleasing) release(gang);
  }

  void release(GangResource& gang) {
    if (gang.status()["releasedAt"].is_null()) {
      const std::string refusal = release_pods(client_, gang, surroundings().site());
      if (refusal.empty()) {
        gang.set_status("releasedAt", format_time(current_time()));
      } else {
        withdraw(gang, "CouldNotRelease", refusal, current_time());
        again_within(0ms);
      }
      store(gang);
    }
    if (const auto released = kube::parse_time(gang.status()["releasedAt"].text()))
      again_within(std::max<Duration>(*released + bind_timeout_ - current_time(), 100ms));
  }

  void retire(const GangResource& gang) {
    const Doc& refused = kube::find_condition(gang.object(), scheduling::kRefusedCondition);
    const Time since = kube::parse_time(gang.status()["releasedAt"].text())
                           .value_or(kube::parse_time(refused["lastTransitionTime"].text()).value_or(Time()));
    if (const Duration left = since + bind_timeout_ + kKeptWithdrawn - current_time();
        gang.phase() == GangPhase::kWithdrawn && left > 0ms) {
      again_within(left);
      return;
    }
    client_.remove(kind_, gang.key());
    stored_.erase(gang.key());
  }

  void store(GangResource& gang) {
    const kube::Key key = gang.key();
    if (!stored_.contains(key)) {
      Doc fresh = kube::new_object(kind_, key);
      fresh.set("spec", Doc::object());
      stored_[key] = client_.create(kind_, fresh);
    }
    const Doc before = stored_[key];
    if (before["status"] == gang.status()) return;
    Doc changed = before;
    changed.set("status", gang.status());
    gang.stored_as(stored_[key] = client_.update(kind_, changed, "status"));
    announce(before, gang);
  }

  void announce(const Doc& before, const GangResource& gang) {
    const Doc& placed = kube::find_condition(gang.object(), scheduling::kPlacedCondition);
    const std::string reason = placed["reason"].text();
    if (reason == kube::find_condition(before, scheduling::kPlacedCondition)["reason"].text() &&
        gang.status()["fit"] == before["status"]["fit"])
      return;
    const GangPhase phase = gang.phase();
    const bool bad =
        phase == GangPhase::kRefused || phase == GangPhase::kInvalid || phase == GangPhase::kWithdrawn;
    manager_.metrics().count(kDecisionsMetric, {{"phase", std::string(name_of(phase))}});
    log_info(fmt::format("gang {} is {}: {}", gang.key().text(), name_of(phase), placed["message"].text()));
    // The status is enough while a release is due: an event would only put it off.
    if (phase == GangPhase::kReleasing || phase == GangPhase::kFinished) return;
    kube::record_event(client_, gang.object(), bad ? kube::Severity::kWarning : kube::Severity::kNormal,
                       reason, placed["message"].text());
    const Doc& preferences = kube::find_condition(gang.object(), scheduling::kPreferencesCondition);
    if (phase == GangPhase::kPlaced && preferences["status"].text() == "False")
      kube::record_event(client_, gang.object(), kube::Severity::kWarning, preferences["reason"].text(),
                         preferences["message"].text());
  }

  GateInputs surroundings() {
    const auto site = [this]() -> const placement::ClusterState& {
      return site_ ? *site_ : site_.emplace(views_.site(gangs_));
    };
    const auto topologies = [this]() -> const std::vector<placement::Topology>& {
      Strings complaints;
      if (!topologies_) topologies_ = list_topologies(client_, complaints);
      for (const std::string& complaint : complaints) log_warning(complaint);
      return *topologies_;
    };
    return {current_time(), bind_timeout_, site, topologies};
  }

  const kube::Kind kind_ = crd::kind_of(scheduling::kGangKind);
  kube::Manager& manager_;
  const kube::Client& client_;
  Duration bind_timeout_;
  Views views_;
  kube::Controller& controller_;
  std::atomic<Duration> last_pass_ = Duration();
  std::atomic<bool> watches_room_ = false;
  std::atomic<bool> is_stale_ = true;
  std::map<kube::Key, Doc> stored_;

  // Of the pass that is under way.
  std::vector<GangResource> gangs_;
  std::optional<placement::ClusterState> site_;
  std::optional<std::vector<placement::Topology>> topologies_;
  std::optional<Duration> again_;
};

}  // namespace

void add_gang_gate(kube::Manager& manager, Duration bind_timeout) {
  manager.keep<GangGate>(manager, bind_timeout);
}

}  // namespace muster::gate
