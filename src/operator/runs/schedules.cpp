#include "operator/runs/schedules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <ranges>

#include "clients/kube/events.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "model/manifest/schedule.h"
#include "operator/crd/definition.h"
#include "operator/crd/runs.h"
#include "operator/handoff/ledger.h"
#include "operator/runs/namespace_history.h"
#include "operator/runs/occupancy.h"
#include "operator/runs/planning.h"
#include "operator/runs/publisher.h"
#include "operator/runs/runner.h"
#include "run/plan/option_checks.h"

namespace muster::runs {
namespace {

/// A time that the operator was away for is made up only so late.
constexpr Duration kLatestCheck = std::chrono::minutes(10);
constexpr Duration kWatchfulPause = std::chrono::seconds(1);

bool is_under_way(const Doc& check) {
  return !crd::has_ended(check) || kube::has_finalizer(check, kFinalizer);
}

/// The latest of the times that have come since the last one that was dealt with.
std::optional<Time> time_due(const Schedule& schedule, const Doc& parent, Time now) {
  const Doc& noted = parent["status"]["schedule"]["lastTime"];
  const Time last =
      kube::parse_time((noted.is_null() ? parent["metadata"]["creationTimestamp"] : noted).text())
          .value_or(now);
  std::optional<Time> due;
  for (Time time = schedule.next_after(std::max(last, now - kLatestCheck)); time <= now;
       time = schedule.next_after(time))
    due = time;
  return due;
}

ResourceStatus schedule_status(const Doc& times, bool paused) {
  std::string summary = paused ? "it is paused" : "its next time is " + times["nextTime"].text();
  if (times.has("lastResult")) summary += "; the last result: " + times["lastResult"].text();
  ResourceStatus status = waiting_status("Scheduled", summary);
  status.fields.set("phase", "Scheduled");
  status.fields.set("schedule", times);
  return status;
}

/// It has one worker, so two schedules never take the same nodes.
class Schedules {
 public:
  Schedules(kube::Manager& manager, Catalog catalog)
      : manager_(manager), client_(manager.client()), nodes_(manager.nodes()), catalog_(std::move(catalog)) {
    kube::Controller& controller =
        manager.controller("schedules", [this](const kube::Key& key) { return reconcile(key); });
    for (const std::string& group : manager.settings().groups) {
      controller.watch(manager.informer(crd::kind_of("Certification", group)), [group](const Doc& resource) {
        const kube::Key key = kube::key_of(resource);
        return crd::is_scheduled(resource) ? std::vector<kube::Key>{{key.ns, group + "/" + key.name}}
                                           : std::vector<kube::Key>();
      });
    }
  }

 private:
  /// The key's name is GROUP/NAME. It reads from the server, since a stale copy could start a second check.
  std::optional<Duration> reconcile(const kube::Key& key) {
    const std::vector<std::string_view> parts = split(key.name, '/');
    const Doc parent = client_.find(crd::kind_of("Certification", parts[0]), {key.ns, std::string(parts[1])})
                           .value_or(Doc());
    if (!parent.is_null() && !manager_.serves(key.ns)) return kube::ServedNamespaces::kRecheck;
    std::optional<Duration> pause;
    try {
      if (crd::is_scheduled(parent) && !kube::is_deleting(parent) && !crd::has_ended(parent))
        pause = tend(parent);
    } catch (const InvalidInput& error) {
      write_status(client_, parent, refused_status("InvalidSpec", error.what()));
    }
    if (!pause || *pause > kWatchfulPause) {
      watchful_.erase(key);
    } else {
      watchful_.insert(key);
    }
    if (watchful_.empty()) occupancy_.reset();
    return pause;
  }

  /// Returns how soon it must be looked at again.
  Duration tend(const Doc& parent) {
    const Certification request = read_resource(client_, parent);
    check_options(request, catalog_, true);
    const bool cpu_check = measures_cpus(request);
    const Schedule schedule(parent["spec"]["schedule"].text());
    const std::optional<Halt> paused = halt_asked_by(parent);
    const Time now = current_time();
    std::vector<Doc> checks = checks_of(parent);
    Doc times = parent["status"]["schedule"];
    if (const std::optional<Time> due = time_due(schedule, parent, now)) {
      if (!paused) begin_check(parent, request, *due, checks);
      times.set("lastTime", format_time(*due));
    }
    times.set("nextTime", format_time(schedule.next_after(now)));
    for (const Doc& check : checks) {
      times.set("lastRun", kube::key_of(check).name);
      if (crd::has_ended(check)) {
        times.set("lastResult", check["status"]["result"]);
      } else if (!halt_asked_by(check)) {
        if (!occupancy_) occupancy_.emplace(client_);
        ask_to_halt(parent, check,
                    paused ? "its schedule was paused" : occupancy_->claim_against(check, cpu_check));
      }
    }
    const ResourceStatus status = schedule_status(times, paused.has_value());
    if (times != parent["status"]["schedule"] || status.fields["summary"] != parent["status"]["summary"])
      write_status(client_, parent, status);
    remove_old(checks);
    if (std::ranges::any_of(checks, is_under_way)) return kWatchfulPause;
    // The system clock may be set forward meanwhile.
    constexpr Duration kLongestPause = std::chrono::minutes(5);
    return std::min(schedule.next_after(now) - now, kLongestPause);
  }

  /// Throws InvalidInput for a category that cannot keep to idle nodes.
  bool measures_cpus(const Certification& request) const {
    bool any = false;
    for (const CategoryRequest& category : request.categories) {
      const Doc definition = definition_of(category, catalog_);
      if (definition["launch"].text() == name_of(LaunchKind::kCheck))
        throw InvalidInput("{} checks the whole cluster, and cannot have a schedule", category.category);
      any = any || from_doc<DeviceKind>(definition["device"]) != DeviceKind::kGpu;
    }
    return any;
  }

  /// The oldest first, as their names sort.
  std::vector<Doc> checks_of(const Doc& parent) const {
    std::vector<Doc> checks =
        client_.list(kube::kind_of(parent),
                     {kube::key_of(parent).ns, fmt::format("{}={}", kScheduleLabel, kube::uid_of(parent))});
    std::erase_if(checks, [&](const Doc& check) {
      return kube::controller_of(check)["uid"].text() != kube::uid_of(parent);
    });
    std::ranges::sort(checks, {}, kube::key_of);
    return checks;
  }

  Strings idle_nodes(const Doc& parent, const Certification& request) const {
    std::set<std::string> busy = busy_nodes(client_, measures_cpus(request));
    // Another schedule's check may have no pods yet.
    for (const std::string& group : manager_.settings().groups) {
      client_.for_each(crd::kind_of("Certification", group),
                       {manager_.settings().watched_namespace, kScheduleLabel}, [&](const Doc& check) {
                         if (!is_under_way(check)) return;
                         for (const Doc& node : check["spec"]["target"]["nodeNames"].items())
                           busy.insert(node.text());
                       });
    }
    const Cluster cluster = cluster_for(parent, nodes_);
    Strings idle;
    for (const Node* node : select_nodes(cluster, request.target)) {
      const bool usable =
          node->not_ready.empty() && (!node->cordoned || targets_cordoned_nodes(request.target));
      if (usable && !busy.contains(node->name)) idle.push_back(node->name);
    }
    return idle;
  }

  void begin_check(const Doc& parent, const Certification& request, Time due,
                   std::vector<Doc>& checks) const {
    const auto skip = [&](kube::Severity severity, const std::string& why) {
      kube::record_event(client_, parent, severity, "Skipped", why);
    };
    // The operator created this check already, and then crashed.
    if (!checks.empty() && kube::key_of(checks.back()) == kube::key_of(scheduled_check(parent, due, {})))
      return;
    if (std::ranges::any_of(checks, is_under_way))
      return skip(kube::Severity::kNormal, "the last check is still going");
    try {
      if (const auto& failed = request.earlier.only_failed;
          failed &&
          find_sibling(client_, parent, *failed)["status"]["result"].text() == name_of(Outcome::kPassed))
        return skip(kube::Severity::kNormal, *failed + " passed, so there is nothing to test again");
      const Strings nodes = idle_nodes(parent, request);
      if (nodes.empty()) return skip(kube::Severity::kNormal, "no targeted node is idle");
      checks.push_back(client_.create(kube::kind_of(parent), scheduled_check(parent, due, nodes)));
      kube::record_event(
          client_, parent, kube::Severity::kNormal, "Started",
          fmt::format("{} tests {}", kube::key_of(checks.back()).name, count_of(nodes.size(), "idle node")));
    } catch (const kube::ApiError& error) {
      if (error.transient() || error.status == 0) throw;
      skip(kube::Severity::kWarning, error.what());
      // A write whose answer was lost conflicts with itself.
      checks = checks_of(parent);
    }
  }

  void ask_to_halt(const Doc& parent, const Doc& check, const std::string& why) const {
    if (why.empty()) return;
    Doc patch;
    kube::at(patch, {"metadata", "annotations", kStopAnnotation}) = why;
    client_.patch(kube::kind_of(check), kube::key_of(check), patch);
    kube::record_event(client_, parent, kube::Severity::kNormal, "Halted",
                       fmt::format("{}: {}", kube::key_of(check).name, why));
  }

  /// Deleting it would release nodes that have not passed since.
  bool holds_nodes(const Doc& check) const {
    return std::ranges::any_of(
        handoff::read_ledger(client_, client_.config().ns), [&](const handoff::Hold& hold) {
          return !hold.released &&
                 std::ranges::count(hold.listings, kube::uid_of(check), &handoff::Listing::uid) > 0;
        });
  }

  void remove_old(const std::vector<Doc>& checks) const {
    int failed_to_keep = 10;
    int others_to_keep = 3;
    for (const Doc& check : std::views::reverse(checks)) {
      if (is_under_way(check) || kube::is_deleting(check)) continue;
      const bool failed = check["status"]["phase"].text() == "Failed";
      if (--(failed ? failed_to_keep : others_to_keep) < 0 && !(failed && holds_nodes(check)))
        client_.remove(kube::kind_of(check), kube::key_of(check), {.uid = kube::uid_of(check)});
    }
  }

  kube::Manager& manager_;
  const kube::Client& client_;
  const kube::Informer& nodes_;
  Catalog catalog_;
  /// The schedules that have a check under way.
  std::set<kube::Key> watchful_;
  std::optional<Occupancy> occupancy_;
};

}  // namespace

void add_schedules(kube::Manager& manager, Catalog catalog) {
  manager.keep<Schedules>(manager, std::move(catalog));
}

Doc scheduled_check(const Doc& parent, Time time, const Strings& nodes) {
  std::string stamp = format_time(time).substr(0, 16);
  std::erase_if(stamp, [](unsigned char c) { return std::isdigit(c) == 0; });
  const kube::Key key = kube::key_of(parent);
  Doc check = kube::new_object(kube::kind_of(parent), {key.ns, kube::dns_label(key.name, 50) + "-" + stamp});
  kube::at(check, {"metadata", "labels", kScheduleLabel}) = kube::uid_of(parent);
  kube::set_owner(check, parent);
  Doc& spec = check.set("spec", parent["spec"]);
  spec.erase("schedule");
  kube::at(spec, {"target", "nodeNames"}) = to_doc(nodes);
  // A node that is busy is not missing.
  if (Doc* expected = spec.find("expectedInventory")) {
    expected->erase("nodes");
    expected->erase("nodeCount");
  }
  return check;
}

}  // namespace muster::runs
