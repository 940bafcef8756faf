#include "run/plan/catalog_check.h"

#include <fmt/core.h>

#include "base/error.h"
#include "run/plan/option_checks.h"
#include "run/plan/resolve_cohort.h"

namespace muster {
namespace {

void try_on_sample(const Catalog& catalog, const CategoryRequest& request, const Doc& definition,
                   bool containers) {
  const Node node{.name = "sample", .gpu_model = "NVIDIA-H100-80GB-HBM3"};
  const Certification certification;
  Conclusion unused;
  const Cohort cohort = resolve_cohort(
      {certification, request, catalog, definition, {}, effective_scale({}, definition), containers},
      {.nodes = {&node}, .gpus = 8}, unused);
  for (const size_t nodes : {1, 2}) make_command(cohort.workload, {.nodes = nodes});
}

void check_entry(const Catalog& catalog, const std::string& category) {
  Doc definition = catalog.definition(category, "catalog");
  // An entry may well insist on an option that has no default.
  definition.erase("requires");
  CategoryRequest request{.category = category};
  std::string where = fmt::format("{}: {}", definition["source"].text(), category);
  try {
    for (const bool containers : {false, true}) try_on_sample(catalog, request, definition, containers);
    // Each goes on top of those before it, since it may use a variable that they set.
    for (const Doc& override : definition["overrides"].items()) {
      where =
          fmt::format("{}: {}, override {}", override["source"].text(), category, override["name"].text());
      request.overrides.push(override).erase("when");
      try_on_sample(catalog, request, definition, true);
    }
    const Doc overrides = catalog.overrides_of(definition);
    for (const Doc& override : overrides.items()) {
      where = fmt::format("{}: override {}", override["source"].text(), override["name"].text());
      if (const Doc& script = override["set"]["script"]; !script.is_null()) catalog.script(script.text());
    }
  } catch (const InvalidInput& error) {
    throw InvalidInput("{}: {}", where, error.what());
  }
}

}  // namespace

void check_catalog(const Catalog& catalog) {
  Strings faults;
  for (const std::string& category : catalog.categories()) {
    try {
      check_entry(catalog, category);
    } catch (const InvalidInput& error) {
      if (!contains(faults, error.what())) faults.emplace_back(error.what());
    }
  }
  if (!faults.empty()) throw InvalidInput(join(faults, "\n"));
}

}  // namespace muster
