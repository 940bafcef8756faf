#include "operator/crd/kinds.h"

namespace muster::crd {
namespace {

Schema texts() { return Schema::list(Schema::string()); }

Schema group_map_spec() {
  const Schema member = Schema::record({{"name", Schema::string()},
                                        {"uid", Schema::string()},
                                        {"node", Schema::string()},
                                        {"address", Schema::string()},
                                        {"ranks", Schema::string(), "Such as 0-7"},
                                        {"clique", Schema::string()},
                                        {"switches", texts()},
                                        {"absent", Schema::string(), "Why it runs no check"}});
  return Schema::record({{"version", Schema::integer(1)},
                         {"gang", Schema::string()},
                         {"attempt", Schema::string(), "Differs whenever the pods do"},
                         {"pods", Schema::integer(0)},
                         {"worldSize", Schema::integer(0)},
                         {"source", Schema::string(), "Where the order of the ranks came from"},
                         {"orderUnknown", Schema::string(), "Why the job may use another order"},
                         {"refused", Schema::string(), "What is wrong with the job's layout"},
                         {"obstacle", Schema::string(), "Why there is no map, for another cause"},
                         {"members", Schema::list(member), "In the order of their node ranks"},
                         {"kinds", Schema::list(Schema::map(Schema::any())), "The group tree"},
                         {"abridged", Schema::boolean(),
                          "Kinds or members are too many to stand here; the pods' file has them"}});
}

std::vector<Schema::Field> group_map_status() {
  const Schema::Field node = {"node", Schema::string(), "Set only if it is one of the gang's"};
  const Schema finding = Schema::record({{"kind", Schema::string()},
                                         {"name", Schema::string()},
                                         node,
                                         {"device", Schema::string()},
                                         {"reason", Schema::string()},
                                         {"confidence", Schema::number(0, 1)},
                                         {"convicted", Schema::boolean()},
                                         {"groups", texts(), "Some of the groups that show it"},
                                         {"message", Schema::string()}});
  const Schema untested = Schema::record(
      {{"name", Schema::string()}, node, {"reason", Schema::string()}, {"message", Schema::string()}});
  return {{"phase", Schema::string(), "Passed, Failed, CouldNotTest or Refused, once the check has ended"},
          {"result", Schema::string(), "passed, failed or could-not-test"},
          {"blocked", Schema::boolean(), "Whether the check kept the job from starting"},
          {"summary", Schema::string()},
          {"findings", Schema::list(finding), "As the tenant's pods report them"},
          {"untested", Schema::list(untested)},
          {"warnings", texts()},
          {"omitted", Schema::integer(0), "Entries that did not fit a termination message"},
          {"groupsTested", Schema::integer(0)},
          {"rounds", Schema::integer(0)},
          {"startTime", Schema::string()},
          {"completionTime", Schema::string()}};
}

}  // namespace

Definition group_map() {
  return {.kind = "GroupMap",
          .plural = "groupmaps",
          .description = "Which pod holds which rank in one attempt of a gang, and what its preflight found",
          .short_names = {"gmap"},
          .in_nvcre = false,
          .spec = group_map_spec(),
          .status = group_map_status(),
          .columns = {{"Pods", ".spec.pods", "integer"},
                      {"Ranks", ".spec.worldSize", "integer"},
                      {"Phase", ".status.phase"},
                      {"Blocked", ".status.blocked", "boolean"},
                      {"Suspect", ".status.findings[0].name"},
                      {"Summary", ".status.summary", "string", true}}};
}

}  // namespace muster::crd
