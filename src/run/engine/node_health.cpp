#include "run/engine/node_health.h"

#include <fmt/core.h>

#include "formats/doc/merge.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"

namespace muster {

Doc with_empty_fields(const Doc& object) {
  Doc whole = Doc::object({
      {"metadata", Doc::object({{"labels", Doc::object()}, {"annotations", Doc::object()}})},
      {"spec", Doc::object({{"unschedulable", false}, {"taints", Doc::array()}})},
      {"status", Doc::object({{"conditions", Doc::array()}})},
  });
  for (const auto& [key, part] : object.members()) {
    if (!part.is_null()) merge_into(whole, Doc::object({{key, part}}));
  }
  return whole;
}

void NodeHealth::observe(const std::string& node, const Doc& object) {
  objects_[node] = {to_json(with_empty_fields(object))};
}

void NodeHealth::set_expression(const std::string& expression) {
  for (auto& [node, object] : objects_) object.found_healthy = false;
  program_ = expression.empty() ? std::nullopt : std::optional(cel::Program::compile(expression, {"node"}));
}

std::optional<Stop> NodeHealth::check(const Strings& nodes) {
  if (!program_) return std::nullopt;
  Strings unhealthy;
  std::string fault;
  for (const std::string& node : nodes) {
    const auto object = objects_.find(node);
    if (object == objects_.end() || object->second.found_healthy) continue;
    try {
      const auto verdict =
          program_->evaluate({{"node", cel::Value::from_doc(parse_json(object->second.json, node))}})
              .as_bool();
      if (!verdict) throw InvalidInput("it gives neither true nor false");
      if (*verdict) unhealthy.push_back(node);
      object->second.found_healthy = !*verdict;
    } catch (const InvalidInput& error) {
      fault = fmt::format("the node health expression cannot be evaluated on {}: {}", node, error.what());
    }
  }
  if (!unhealthy.empty())
    return Stop{Reason::kNodeUnhealthy, "the node is unhealthy by: " + program_->source(), unhealthy};
  return fault.empty() ? std::nullopt : std::optional(Stop{Reason::kMisconfigured, fault});
}

}  // namespace muster
