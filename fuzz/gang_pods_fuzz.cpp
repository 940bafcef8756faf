// Any pods, which also stand for the objects that they refer to, give a map that the check can read. A second
// admission changes nothing.

#include <algorithm>

#include "base/error.h"
#include "clients/kube/object.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "fuzz.h"
#include "operator/preflight/checked_pod.h"
#include "operator/preflight/gathering.h"
#include "operator/preflight/injection.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  using namespace muster::preflight;
  std::vector<Doc> pods;
  Doc launcher;
  const ObjectLookup lookup = [&](const ObjectAddress& /*address*/) { return launcher; };
  try {
    pods = parse_yaml(fuzz::as_text(data, size), "input");
    if (!pods.empty()) launcher = pods[0];
    for (Doc& pod : pods) {
      // The API server has seen to the types of these.
      for (const char* part : {"metadata", "spec", "status"}) kube::at(pod, {part});
      if (pod["spec"]["containers"].items().empty())
        kube::at(pod, {"spec"})
            .set("containers", parse_yaml("[{name: a, resources: {limits: {nvidia.com/gpu: 2}}}]", "")[0]);
      webhook::AdmissionRequest review{.pod = pod};
      inject_check(review, {}, lookup, "");
      pod = review.pod;
      inject_check(review, {}, lookup, "");
      fuzz::require(to_json(review.pod) == to_json(pod), "admission is idempotent");
      kube::at(pod, {"status"}).set("podIP", "10.0.0.1");
      trim_pod(pod);
    }
  } catch (const InvalidInput&) {
    return 0;
  }
  if (std::ranges::none_of(pods, awaits_check)) return 0;
  const GroupMap map = gather_map({"team", "gang"}, pods, {lookup, [](const std::string&) { return Doc(); }});
  read_map(to_json(map_to_doc(map)), "the map");
  return 0;
}
