#include "model/manifest/common_schemas.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/shell_words.h"
#include "formats/cel/threshold.h"
#include "logs/metrics.h"

namespace muster {
namespace {

void check_expression_values(const Doc& expression) {
  const std::string op = expression["operator"].text();
  const bool wants_values = op == "In" || op == "NotIn";
  if (wants_values == expression["values"].items().empty())
    throw InvalidInput("{} {}", op, wants_values ? "needs at least one of 'values'" : "takes no 'values'");
}

void check_variable_name(const Doc& doc) {
  const std::string name = doc.text();
  if (!is_shell_name(name))
    throw InvalidInput("'{}' is not a variable's name: use letters, digits and _", name);
}

Schema string_match() {
  return Schema::record({{"equals", Schema::string()},
                         {"in", Schema::list(Schema::string())},
                         {"notIn", Schema::list(Schema::string())}});
}

}  // namespace

Schema nonempty_string() {
  return Schema::string([](const Doc& doc) {
           if (trim(doc.text()).empty()) throw InvalidInput("must not be empty");
         })
      .matching(R"(\S)");
}

Schema name_list_schema() {
  return Schema::list(Schema::record({required_field("name", nonempty_string())}));
}

Schema target_schema() {
  const Schema expression =
      Schema::record({required_field("key", nonempty_string()),
                      required_field("operator", Schema::one_of({"In", "NotIn", "Exists", "DoesNotExist"})),
                      {"values", Schema::list(Schema::string())}},
                     check_expression_values)
          .on_server("(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
                     "In and NotIn need values, and the other operators take none");
  const Schema taint =
      Schema::record({required_field("key", nonempty_string()),
                      {"value", Schema::string()},
                      {"effect", Schema::one_of({"NoSchedule", "PreferNoSchedule", "NoExecute", ""})}});
  return Schema::record({
      {"nodeSelector", Schema::map(Schema::string()), "Labels that a node must have"},
      {"matchExpressions", Schema::list(expression, 0, 256), "Conditions on a node's labels"},
      {"nodeNames", Schema::list(nonempty_string()), "Only these nodes"},
      {"taintSelectors", Schema::list(taint), "Taints that a node must have"},
  });
}

Schema thresholds_schema() {
  Strings keys;
  for (const Metric& metric : kMetrics) keys.emplace_back(metric.name);
  return Schema::map(Schema::string([](const Doc& doc) { const Threshold checked(doc.text()); }), keys);
}

Schema env_schema() {
  return Schema::list(Schema::record(
      {required_field("name", Schema::string(check_variable_name).matching("^[A-Za-z_][A-Za-z0-9_]*$")),
       {"value", Schema::string()}}));
}

Schema node_health_schema() {
  Schema expression = Schema::string([](const Doc& doc) { cel::Program::compile(doc.text(), {"node"}); });
  return Schema::record(
      {required_field("cel", Schema::record({required_field("expression", std::move(expression))}))});
}

Schema resources_schema() {
  return Schema::record({{"limits", Schema::map(Schema::string())},
                         {"requests", Schema::map(Schema::string())},
                         {"claims", Schema::any()}});
}

Schema resource_claims_schema() {
  return Schema::list(Schema::record({required_field("name", nonempty_string()),
                                      {"resourceClaimName", nonempty_string()},
                                      {"resourceClaimTemplateName", nonempty_string()}}));
}

Schema tolerations_schema() {
  return Schema::list(
      Schema::record({{"key", Schema::string()},
                      {"operator", Schema::one_of({"Equal", "Exists"})},
                      {"value", Schema::string()},
                      {"effect", Schema::one_of({"NoSchedule", "PreferNoSchedule", "NoExecute", ""})},
                      {"tolerationSeconds", Schema::integer(0)}}));
}

Schema gang_scheduler_schema() {
  return Schema::record(
      {required_field("schedulerName", nonempty_string(),
                      "kueue, volcano, kai-scheduler, coscheduling, muster, or another scheduler's name"),
       {"queue", Schema::string(), "Kueue's LocalQueue, or the queue of Volcano or KAI"},
       {"queueLabelKey", Schema::string(), "The label that names a pod's queue, if it is not KAI's"}});
}

Schema when_schema() {
  const Schema count = Schema::record({{"equals", Schema::integer(0)},
                                       {"greaterThan", Schema::integer(0)},
                                       {"lessThan", Schema::integer(0)}});
  const Schema expression = Schema::string([](const Doc& doc) {
    cel::Program::compile(
        doc.text(), {"platform", "gpuArchitecture", "fabric", "workloadKind", "testScale", "topologyMode",
                     "domainCount", "launch", "device", "category", "containers"});
  });
  return Schema::record({
      {"platform", string_match()},
      {"gpuArchitecture", string_match()},
      {"fabric", Schema::any()},
      {"workloadKind", Schema::string()},
      {"topology", Schema::record({{"mode", Schema::string()}, {"domainCount", count}})},
      {"expression", expression},
  });
}

Schema manifest_schema(Schema spec) {
  return Schema::record({
      {"apiVersion",
       Schema::one_of({"muster.dev/v1alpha1", "nvcre.nvidia.com/v1alpha1", "cre.nvidia.com/v1alpha1"})},
      {"kind", Schema::string()},
      {"metadata", Schema::map(Schema::any())},
      required_field("spec", std::move(spec)),
      {"status", Schema::any()},
  });
}

}  // namespace muster
