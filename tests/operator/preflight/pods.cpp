#include "pods.h"

#include <fmt/core.h>

#include "clients/kube/object.h"
#include "formats/doc/merge.h"
#include "formats/doc/parse.h"
#include "operator/preflight/checked_pod.h"

namespace muster::preflight {

Doc yaml(const std::string& text) { return parse_yaml("value: " + text, "test").at(0)["value"]; }

Strings names_in(const Doc& list) {
  Strings names;
  for (const Doc& item : list.items()) names.push_back(item["name"].text());
  return names;
}

Doc PodsTest::pod(const std::string& name, const std::string& metadata, const std::string& container) {
  Doc main = yaml("{name: main, image: train, resources: {limits: {nvidia.com/gpu: '2'}}}");
  merge_into(main, yaml(container));
  Doc made = kube::new_object(kube::kPods, {"team", name});
  merge_into(kube::at(made, {"metadata"}), yaml(metadata));
  made.add("spec", Doc::object({{"restartPolicy", "Never"}, {"containers", Doc::array({main})}}));
  return made;
}

Doc PodsTest::job_pod(int index, int size, const std::string& metadata, const std::string& container) {
  kube::at(objects["jobs/train"], {"spec"}) = Doc::object({{"parallelism", size}, {"completions", size}});
  Doc made = pod(fmt::format("train-{}", index), metadata, container);
  kube::at(made, {"metadata", "annotations"})
      .set("batch.kubernetes.io/job-completion-index", std::to_string(index));
  kube::at(made, {"metadata"})
      .set("ownerReferences",
           yaml("[{apiVersion: batch/v1, kind: Job, name: train, uid: j1, controller: true}]"));
  return made;
}

webhook::AdmissionRequest PodsTest::admitted(Doc pod, const std::string& paused) {
  webhook::AdmissionRequest review{
      .uid = fmt::format("request-{}", ++made_), .ns = "team", .pod = std::move(pod)};
  inject_check(review, settings, lookup, paused);
  return review;
}

Doc PodsTest::started(Doc pod) {
  pod = admitted(std::move(pod)).pod;
  kube::at(pod, {"metadata"}).set("uid", fmt::format("uid-{}", made_));
  kube::at(pod, {"metadata"}).set("creationTimestamp", format_time(now + std::chrono::seconds(made_)));
  kube::at(pod, {"spec"}).set("nodeName", fmt::format("n{}", made_));
  kube::at(pod, {"status"}).set("podIP", fmt::format("10.0.{}.{}", made_ / 256, made_ % 256));
  trim_pod(pod);
  return pod;
}

std::vector<Doc> PodsTest::started_job(int size, const std::string& metadata, const std::string& container) {
  std::vector<Doc> pods;
  pods.reserve(size);
  for (int index = 0; index < size; ++index)
    pods.push_back(started(job_pod(index, size, metadata, container)));
  return pods;
}

void PodsTest::end_check(Doc& pod, int status, const std::string& message) const {
  Doc state = Doc::object({{"name", kCheckContainer}});
  kube::at(state, {"state", "terminated"}) =
      Doc::object({{"exitCode", status},
                   {"reason", status == 137 ? "OOMKilled" : "Completed"},
                   {"message", message},
                   {"startedAt", format_time(now - std::chrono::seconds(5))},
                   {"finishedAt", format_time(now)}});
  kube::at(pod, {"status"}).set("initContainerStatuses", Doc::array({state}));
}

GroupMap PodsTest::map_of(const std::vector<Doc>& pods) {
  return gather_map({"team", "gang"}, pods,
                    {lookup, [&](const std::string& name) { return objects["nodes/" + name]; }, {}, now});
}

Strings PodsTest::seats_of(const GroupMap& map) {
  Strings seats;
  for (const GangMember& member : map.roster.members)
    seats.push_back(member.name + " " + format_ranks(member.ranks));
  return seats;
}

}  // namespace muster::preflight
