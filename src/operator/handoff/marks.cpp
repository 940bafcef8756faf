#include "operator/handoff/marks.h"

#include "clients/kube/object.h"
#include "model/cluster/labels.h"
#include "operator/handoff/settings.h"

namespace muster::handoff {

Marks marks_on(const Doc& node) {
  Marks marks;
  if (const Doc* label = node["metadata"]["labels"].find(kConvictedKey)) marks.label = label->text();
  for (const Doc& taint : node["spec"]["taints"].items()) {
    if (taint["key"].text() == kConvictedKey) marks.taint = taint["value"].text();
  }
  return marks;
}

Doc patch_for(const Doc& node, const Marks& wanted) {
  Doc patch;
  kube::at(patch, {"metadata"}).set("resourceVersion", kube::version_of(node));
  kube::at(patch, {"metadata", "labels"}).set(kConvictedKey, wanted.label ? Doc(*wanted.label) : Doc());
  if (wanted.taint == marks_on(node).taint) return patch;
  Doc::Array taints = node["spec"]["taints"].items();
  std::erase_if(taints, [](const Doc& taint) { return taint["key"].text() == kConvictedKey; });
  if (wanted.taint)
    taints.push_back(
        Doc::object({{"key", kConvictedKey}, {"value", *wanted.taint}, {"effect", "NoSchedule"}}));
  kube::at(patch, {"spec"}).set("taints", Doc::array(std::move(taints)));
  return patch;
}

}  // namespace muster::handoff
