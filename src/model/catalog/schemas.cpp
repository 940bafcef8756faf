#include "model/catalog/schemas.h"

#include "logs/metrics.h"
#include "model/catalog/published.h"
#include "model/catalog/template.h"
#include "model/catalog/workload.h"
#include "model/manifest/common_schemas.h"
#include "model/manifest/options.h"

namespace muster {
namespace {

Schema template_text() {
  return Schema::string([](const Doc& doc) { check_template(doc.text()); });
}

Schema workload_option_name() {
  Strings names;
  for (const Schema::Field& option : options_schema().record_fields) {
    if (scope_of(option.name) == OptionScope::kWorkload) names.push_back(option.name);
  }
  return Schema::one_of(names);
}

Schema requirement() {
  Schema condition = Schema::string([](const Doc& doc) { cel::Program::compile_unchecked(doc.text()); });
  return Schema::record(
      {required_field("that", std::move(condition)), required_field("otherwise", nonempty_string())});
}

Schema variable_value() {
  return Schema::any().with([](const Doc& doc) {
    if (doc.is_array() || doc.is_object()) throw InvalidInput("must be text or a number");
    check_template(doc.text());
  });
}

/// What both an entry and an override can set. Any of it may be null, which removes it.
std::vector<Schema::Field> definition_fields() {
  return {
      {"summary", Schema::string()},
      {"launch", Schema::one_of(all_names<LaunchKind>())},
      {"device", Schema::one_of(all_names<DeviceKind>())},
      {"output", Schema::one_of(all_names<OutputFormat>())},
      {"logProfile", nonempty_string()},
      {"metrics", Schema::list(Schema::one_of(thresholds_schema().choices))},
      {"scales", Schema::list(Schema::one_of(all_names<Scale>()), 1)},
      {"image", Schema::string()},
      {"script", nonempty_string()},
      {"command", Schema::list(template_text(), 1)},
      {"mpiArgs", Schema::list(template_text())},
      {"env", Schema::map(variable_value())},
      {"options", options_schema()},
      {"accepts", Schema::list(workload_option_name())},
      {"requires", Schema::list(requirement())},
      {"collective", nonempty_string()},
      {"variables", Schema::map(Schema::any())},
      {"size", Schema::record({{"minGpus", Schema::integer(1)},
                               {"minNodes", Schema::integer(1)},
                               {"gpusMultipleOf", template_text()}})},
  };
}

Schema override_list() {
  return Schema::list(Schema::record({required_field("name", nonempty_string()),
                                      {"when", when_schema()},
                                      required_field("set", Schema::record(definition_fields()))}));
}

}  // namespace

const Schema& category_schema() {
  static const Schema schema = [] {
    std::vector<Schema::Field> fields = definition_fields();
    fields.push_back({"kind", Schema::string()});
    fields.push_back(required_field("name", nonempty_string()));
    fields.push_back({"extends", nonempty_string()});
    fields.push_back({"overrides", override_list()});
    return Schema::record(std::move(fields));
  }();
  return schema;
}

const Schema& overrides_schema() {
  static const Schema schema = Schema::record(
      {{"kind", Schema::string()}, {"when", when_schema()}, required_field("overrides", override_list())});
  return schema;
}

const Schema& gpus_schema() {
  static const Schema schema = Schema::record({
      {"kind", Schema::string()},
      required_field("architectures", Schema::map(Schema::record({{"gpusPerNode", Schema::integer(1)},
                                                                  {"nicsPerNode", Schema::integer(0)},
                                                                  {"multiNodeNvlink", Schema::boolean()}}))),
  });
  return schema;
}

const Schema& fabrics_schema() {
  static const Schema schema = [] {
    const auto has_a_sign = [](const Doc& rule) {
      if (!rule.has("resource") && !rule.has("instanceType") && !rule.has("platform"))
        throw InvalidInput("needs a resource, an instanceType or a platform");
    };
    Schema rule = Schema::record({required_field("fabric", nonempty_string()),
                                  {"resource", nonempty_string()},
                                  {"instanceType", nonempty_string()},
                                  {"platform", nonempty_string()},
                                  {"requestAll", Schema::boolean()}},
                                 has_a_sign);
    return Schema::record(
        {{"kind", Schema::string()}, required_field("fabrics", Schema::list(std::move(rule)))});
  }();
  return schema;
}

const Schema& published_schema() {
  static const Schema schema = [] {
    std::vector<Schema::Field> fields = {{"collective", nonempty_string()},
                                         {"path", Schema::one_of(all_names<DataPath>())},
                                         {"gpusPerNode", Schema::integer(1)},
                                         {"minNodes", Schema::integer(1)},
                                         {"maxNodes", Schema::integer(1)},
                                         {"when", when_schema()},
                                         required_field("system", nonempty_string()),
                                         required_field("source", nonempty_string())};
    for (const Metric& metric : kMetrics) fields.push_back({std::string(metric.name), Schema::number(0)});
    Schema figure = Schema::record(std::move(fields), [](const Doc& given) {
      if (std::ranges::none_of(kMetrics, [&](const Metric& metric) { return given.has(metric.name); }))
        throw InvalidInput("needs a figure, such as busBandwidthGBps or gemmTFLOPs");
      if (given.has(kBusBandwidth) &&
          !(given.has("collective") && given.has("path") && given.has("gpusPerNode")))
        throw InvalidInput("a bus bandwidth needs its collective, path and gpusPerNode");
    });
    return Schema::record({{"kind", Schema::string()},
                           {"exceptModels", Schema::list(nonempty_string())},
                           required_field("figures", Schema::list(std::move(figure)))});
  }();
  return schema;
}

}  // namespace muster
