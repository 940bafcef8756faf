#include "operator/preflight/checked_pod.h"

#include <fmt/core.h>

#include "clients/kube/object.h"
#include "formats/doc/merge.h"

namespace muster::preflight {
namespace {

/// The check's variables are the main container's over again, apart from its settings.
Doc trimmed_init_container(const Doc& container) {
  Doc kept = only(container, {"name", "image"});
  for (const Doc& variable : container["env"].items()) {
    if (variable["name"].text().starts_with("MUSTER_PREFLIGHT_")) kube::at(kept, {"env"}).push(variable);
  }
  return kept;
}

const Doc& check_status(const Doc& pod) {
  return item_named(pod["status"]["initContainerStatuses"], kCheckContainer);
}

}  // namespace

const Doc& item_named(const Doc& list, std::string_view name) {
  static const Doc none;
  for (const Doc& item : list.items()) {
    if (item["name"].text() == name) return item;
  }
  return none;
}

void trim_pod(Doc& pod) {
  Doc spec = only(pod["spec"], {"nodeName", "hostname", "subdomain", "restartPolicy", "resourceClaims"});
  Doc containers;
  for (const Doc& container : pod["spec"]["containers"].items())
    containers.push(only(container, {"name", "image", "command", "args", "env", "envFrom", "resources"}));
  spec.add("containers", std::move(containers));
  Doc status = only(pod["status"], {"phase", "podIP", "startTime"});
  Doc added;
  Doc states;
  for (const char* name : {kInstallContainer, kCheckContainer}) {
    added.push(trimmed_init_container(item_named(pod["spec"]["initContainers"], name)));
    states.push(
        only(item_named(pod["status"]["initContainerStatuses"], name), {"name", "state", "lastState"}));
  }
  spec.add("initContainers", std::move(added));
  status.add("initContainerStatuses", std::move(states));
  pod.set("spec", std::move(spec));
  pod.set("status", std::move(status));
  kube::at(pod, {"metadata", "annotations"}).erase(kRevisionAnnotation);
}

bool has_check(const Doc& pod) {
  return !item_named(pod["spec"]["initContainers"], kCheckContainer).is_null();
}

bool is_live(const Doc& pod) {
  const bool stopped = check_status(pod)["state"]["terminated"]["exitCode"].integer() != 0 &&
                       pod["spec"]["restartPolicy"].text() == "Never";
  return !kube::is_deleting(pod) && pod["status"]["phase"].text() != "Failed" && !stopped;
}

bool awaits_check(const Doc& pod) {
  return has_check(pod) && is_live(pod) &&
         check_status(pod)["state"]["terminated"]["exitCode"].integer(-1) != 0;
}

bool lacks_address(const Doc& pod) { return awaits_check(pod) && pod["status"]["podIP"].text().empty(); }

std::optional<CheckRun> last_check_run(const Doc& pod) {
  const Doc& status = check_status(pod);
  const Doc& end = status[status["state"].has("terminated") ? "state" : "lastState"]["terminated"];
  if (end.is_null()) return std::nullopt;
  CheckRun run{.started = kube::parse_time(end["startedAt"].text()).value_or(Time()),
               .ended = kube::parse_time(end["finishedAt"].text()).value_or(Time())};
  if (std::optional<PreflightSummary> summary = read_summary(end["message"].text())) {
    run.summary = std::move(*summary);
    run.spoke = true;
  } else if (kube::is_deleting(pod) || end["reason"].text() == "ContainerStatusUnknown") {
    return std::nullopt;
  } else {
    run.summary.message =
        fmt::format("the check in {} ended with status {} ({}) and left no result", kube::key_of(pod).name,
                    end["exitCode"].integer(), end["reason"].text());
  }
  run.summary.blocked = end["exitCode"].integer() != 0;
  return run;
}

}  // namespace muster::preflight
