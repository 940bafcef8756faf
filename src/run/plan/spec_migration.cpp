#include "run/plan/spec_migration.h"

#include "formats/doc/fields.h"
#include "run/plan/cohort_settings.h"

namespace muster {
namespace {

void move_member(Doc& from, const char* key, Doc& to, const char* new_key) {
  if (from.has(key)) to.set(new_key, from[key]);
  from.erase(key);
}

/// That release knew an all-to-all by its name, or its program's.
bool was_all_to_all(const Doc& spec, const Doc& workload) {
  return contains(spec["category"].text(), "alltoall") ||
         workload["variables"]["test"].text() == "alltoall" ||
         contains(workload["variables"]["program"].text(), "alltoall");
}

Doc migrate_cohort(Doc cohort, Doc& spec) {
  Doc options = cohort["options"].is_object() ? cohort["options"] : Doc::object();
  Doc traffic = Doc::object();
  move_member(options, "baseline", cohort, "baseline");
  move_member(options, "pastConvictions", spec, "priors");
  move_member(options, "checks", spec, "checks");
  move_member(options, "kind", traffic, "kind");
  move_member(options, "collective", traffic, "test");
  move_member(options, "bytes", traffic, "bytes");
  cohort.set("traffic", std::move(traffic));
  cohort.set("settings", to_doc(from_doc<CohortSettings>(options)));
  if (cohort.has("options")) cohort.set("options", std::move(options));
  if (Doc* workload = cohort.find("workload"); workload != nullptr && was_all_to_all(spec, *workload))
    workload->set("collective", "alltoall");
  return cohort;
}

}  // namespace

Doc migrate_spec(Doc spec) {
  const Doc::Array& stored = spec["cohorts"].items();
  if (stored.empty() || stored[0].has("settings")) return spec;
  Doc::Array cohorts = stored;
  for (Doc& cohort : cohorts) {
    if (!cohort.is_object()) throw InvalidInput("a cohort is not an object");
    cohort = migrate_cohort(std::move(cohort), spec);
  }
  spec.set("cohorts", Doc::array(std::move(cohorts)));
  return spec;
}

}  // namespace muster
