#include "model/catalog/overrides.h"

#include <algorithm>

#include "formats/cel/program.h"
#include "formats/doc/fields.h"
#include "formats/doc/merge.h"
#include "model/manifest/workload_run.h"

namespace muster {
namespace {

bool string_matches(const Doc& match, const std::string& value) {
  if (match.is_string()) return match.text() == value;
  // `fabric` takes two forms, so its schema lets anything through, and a misspelt key would match everything.
  const auto known = [](const Doc::Member& part) {
    return contains(Strings{"equals", "in", "notIn"}, part.key);
  };
  if (!match.is_null() && !(match.is_object() && std::ranges::all_of(match.members(), known)))
    throw InvalidInput("a condition is a name, or a map with equals, in or notIn");
  return (!match.has("equals") || match["equals"].text() == value) &&
         (!match.has("in") || contains(from_doc<Strings>(match["in"]), value)) &&
         !contains(from_doc<Strings>(match["notIn"]), value);
}

bool count_matches(const Doc& match, int count) {
  return match["equals"].integer(count) == count && count > match["greaterThan"].integer(-1) &&
         count < match["lessThan"].integer(count + 1);
}

bool expression_holds(const std::string& expression, const Doc& facts) {
  cel::Variables variables;
  for (const auto& [name, value] : facts.members()) variables.emplace(name, cel::Value::from_doc(value));
  const auto result = cel::Program::compile_unchecked(expression).evaluate(variables).as_bool();
  if (!result) throw InvalidInput("the override's condition '{}' does not give true or false", expression);
  return *result;
}

}  // namespace

bool override_applies(const Doc& when, const Doc& definition, const OverrideContext& context) {
  if (when.is_null()) return true;
  const std::string mode = context.test_scale == "intra-rack" ? "topology" : "simple";
  // NVCRE runs everything as a TrainJob, so that is the only kind its manifests ask for.
  const std::string kind = "TrainJob";
  const Doc facts = Doc::object({{"platform", context.platform},
                                 {"gpuArchitecture", context.gpu_architecture},
                                 {"fabric", context.fabric},
                                 {"workloadKind", kind},
                                 {"testScale", context.test_scale},
                                 {"topologyMode", mode},
                                 {"domainCount", context.domain_count},
                                 {"launch", definition["launch"]},
                                 {"device", definition["device"]},
                                 {"category", context.category},
                                 {"containers", context.containers}});
  return string_matches(when["platform"], context.platform) &&
         string_matches(when["gpuArchitecture"], context.gpu_architecture) &&
         string_matches(when["fabric"], context.fabric) && string_matches(when["workloadKind"], kind) &&
         string_matches(when["topology"]["mode"], mode) &&
         count_matches(when["topology"]["domainCount"], context.domain_count) &&
         (!when.has("expression") || expression_holds(when["expression"].text(), facts));
}

bool override_may_apply(const Doc& override, const Doc& definition) {
  // Only a WorkloadRun's entry has no name.
  const Doc category = definition.has("name") ? definition["name"] : Doc(kWorkloadRunCategory);
  const Doc known = Doc::object(
      {{"category", category}, {"launch", definition["launch"]}, {"device", definition["device"]}});
  const auto may_hold = [&](const Doc& when) {
    try {
      return !when.has("expression") || expression_holds(when["expression"].text(), known);
    } catch (const InvalidInput&) {
      // The condition depends on a fact that is not known yet.
      return true;
    }
  };
  return may_hold(override["fileWhen"]) && may_hold(override["when"]);
}

Strings apply_overrides(const Doc& overrides, Doc& definition, const OverrideContext& context) {
  Strings applied;
  for (const Doc& override : overrides.items()) {
    try {
      if (!override_applies(override["fileWhen"], definition, context) ||
          !override_applies(override["when"], definition, context))
        continue;
    } catch (const InvalidInput& error) {
      const std::string source = override.has("source") ? override["source"].text() + ": " : "";
      throw InvalidInput("{}override {}: {}", source, override["name"].text(), error.what());
    }
    Doc mpi_args = definition["mpiArgs"];
    const Doc& added = override["set"]["mpiArgs"];
    for (const Doc& word : added.items()) mpi_args.push(word);
    merge_into(definition, override["set"]);
    if (added.is_array()) definition.set("mpiArgs", std::move(mpi_args));
    applied.push_back(override["name"].text());
  }
  return applied;
}

}  // namespace muster
