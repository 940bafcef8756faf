#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "model/manifest/common_schemas.h"
#include "model/manifest/workload_run.h"

namespace muster {
namespace {

/// A record that has exactly one of the fields `names`.
Schema one_among(std::vector<Schema::Field> fields, const Strings& names) {
  const std::string complaint = "give exactly one of " + join(names, ", ");
  const auto check = [names, complaint](const Doc& doc) {
    if (std::ranges::count_if(names, [&](const std::string& name) { return !doc[name].is_null(); }) != 1)
      throw InvalidInput(complaint);
  };
  return Schema::record(std::move(fields), check)
      .on_server(fmt::format("[has(self.{})].exists_one(given, given)", join(names, "), has(self.")),
                 complaint);
}

Schema word_list(double minimum = 0) { return Schema::list(Schema::string(), minimum); }

Schema framework_schema() {
  return one_among(
      {{"torch",
        one_among({{"script", nonempty_string()}, {"module", nonempty_string()}, {"args", word_list()}},
                  {"script", "module"})},
       {"mpi", Schema::record({required_field("binary", nonempty_string()),
                               {"mpirunPath", nonempty_string()},
                               {"args", word_list()},
                               {"mpiArgs", word_list()},
                               {"mpiImplementation", Schema::one_of({"OpenMPI"})}})},
       {"exec", Schema::record({required_field("command", word_list(1)), {"args", word_list()}})}},
      {"torch", "mpi", "exec"});
}

Schema config_schema() {
  const auto check_names = [](const Doc& files) {
    const auto allowed = [](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '-' || c == '_';
    };
    for (const auto& [name, content] : files.members()) {
      if (name.find_first_not_of('.') != std::string::npos && std::ranges::all_of(name, allowed)) continue;
      throw InvalidInput("'{}' is not a file name: use letters, digits and . - _", name);
    }
  };
  return one_among({{"inline", Schema::map(Schema::string()).with(check_names)},
                    {"configMapRef", Schema::record({required_field("name", nonempty_string())})}},
                   {"inline", "configMapRef"});
}

Schema measurement_schema() {
  return Schema::record({{"logProfileRef", nonempty_string()},
                         {"sampleInterval", Schema::duration()},
                         {"testType", Schema::string()}});
}

Schema::Field option_field(std::string_view name) { return *options_schema().find(name); }

Schema orchestration_schema() {
  const auto check_placement = [](const Doc& doc) {
    if (doc["placement"].text() == "Unpinned" && doc["testScale"].text().starts_with("intra-")) {
      throw InvalidInput("placement Unpinned runs one job, so it cannot have testScale {}",
                         doc["testScale"].text());
    }
  };
  return Schema::record({{"testScale", Schema::one_of({"intra-node", "intra-rack", "full-scale"})},
                         option_field("topologyKey"),
                         option_field("repeatCount"),
                         option_field("maxConcurrent"),
                         option_field("timeoutPerJob"),
                         option_field("queueTimeout"),
                         {"placement", Schema::one_of({"Pinned", "Unpinned"})}},
                        check_placement)
      .on_server(
          "!has(self.placement) || self.placement != 'Unpinned' || !has(self.testScale) || self.testScale == "
          "'full-scale'",
          "placement Unpinned runs one job, so its testScale can only be full-scale");
}

/// Kubernetes' own types are checked by Kubernetes.
Schema object_list() { return Schema::list(Schema::map(Schema::any())); }

}  // namespace

const Schema& workload_run_schema() {
  static const Schema schema = [] {
    Schema env = env_schema();
    env.element[0].record_fields.push_back({"valueFrom", Schema::any()});
    const Schema override = Schema::record({required_field("when", when_schema()),
                                            {"jobTemplate", Schema::map(Schema::any())},
                                            {"jobTemplatePatch", object_list()},
                                            {"dependencies", object_list()},
                                            {"orchestration", Schema::map(Schema::any())}});
    std::vector<Schema::Field> spec = {
        required_field("numNodes", Schema::integer(1),
                       "The size of each group; of the one job, if placement is Unpinned"),
        required_field("framework", framework_schema(), "What runs"),
        {"target", target_schema(), "Which nodes; by default those with GPUs"},
        {"env", env, "Variables for every rank"},
        {"config", config_schema(), "Files that the workload finds under /config"},
        {"volumes", object_list()},
        {"volumeMounts", object_list()},
        {"initContainers", object_list()},
        {"checkpoint", Schema::record({option_field("storageSize"), option_field("storageClassName"),
                                       option_field("maxRestarts")})},
        {"orchestration", orchestration_schema()},
        {"bandwidthMeasurement", measurement_schema()},
        {"goodputMeasurement", measurement_schema()},
        {"overrides", Schema::list(override)},
        {"deadline", Schema::duration(), "The most time that the whole run may take"},
    };
    for (const char* name :
         {"image", "gpusPerNode", "mlnxPerNode", "nicResourceName", "enableMNNVL", "imagePullSecrets",
          "resources", "thresholds", "gangScheduler", "workloadMetadata", "nodeHealthMonitor", "tolerations",
          "resourceClaims", "stallMultiplier", "startupStallTimeoutSeconds", "queueTimeout", "podAnnotations",
          "hostNetwork"}) {
      spec.push_back(option_field(name));
    }
    return manifest_schema(Schema::record(std::move(spec)));
  }();
  return schema;
}

}  // namespace muster
