#include "catalog/schemas.h"

#include "api/common_schemas.h"
#include "api/options.h"
#include "catalog/workload.h"

namespace muster {
namespace {

/// What both an entry and an override can set. Any of it may be null, which removes it.
std::vector<Schema::Field> definition_fields() {
  return {
      {"summary", Schema::string()},
      {"launch", Schema::one_of(all_names<LaunchKind>())},
      {"device", Schema::one_of(all_names<Device>())},
      {"output", Schema::one_of(all_names<OutputFormat>())},
      {"logProfile", nonempty_string()},
      {"metrics", Schema::list(Schema::one_of(thresholds_schema().choices))},
      {"scales", Schema::list(Schema::one_of(all_names<Scale>()), 1)},
      {"image", Schema::string()},
      {"script", nonempty_string()},
      {"command", Schema::list(Schema::string(), 1)},
      {"mpiArgs", Schema::list(Schema::string())},
      {"env", Schema::map(Schema::any())},
      {"options", options_schema()},
      {"accepts", Schema::list(Schema::string())},
      {"variables", Schema::map(Schema::any())},
      {"size", Schema::record({{"minGpus", Schema::integer(1)},
                               {"minNodes", Schema::integer(1)},
                               {"gpusMultipleOf", Schema::string()}})},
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
  static const Schema schema =
      Schema::record({{"kind", Schema::string()}, required_field("overrides", override_list())});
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

}  // namespace muster
