#include "operator/handoff/node_lists.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes/bytes.h"
#include "base/random.h"
#include "clients/kube/object.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"

namespace muster::handoff {
namespace {

constexpr const char* kFailedKey = "failed-nodes.json.gz";

/// The monitor passes over any other reason.
const char* monitor_reason(Reason reason) {
  if (reason == Reason::kNodeUnhealthy) return "HardwareFailureDetected";
  return reason == Reason::kValidationFailed || reason == Reason::kSlow ? "ThresholdViolation"
                                                                        : "WorkloadFailed";
}

void store_packed(Doc& config_map, const char* key, const std::string& text) {
  kube::at(config_map, {"binaryData"}).set(key, to_base64(gzip(text)));
}

Doc empty_list(std::string_view sort, const Doc& certification, size_t category) {
  Doc list = kube::new_object(kube::kConfigMaps,
                              {kube::key_of(certification).ns, list_name(sort, certification, category)});
  kube::at(list, {"metadata", "labels"}).set("muster.dev/node-list", sort);
  kube::set_owner(list, certification);
  return list;
}

}  // namespace

std::string list_name(std::string_view sort, const Doc& certification, size_t category) {
  const uint64_t hash = Random(stable_hash(kube::uid_of(certification)) + category).next();
  return fmt::format("{}-nodes-{:016x}", sort, hash);
}

Doc failed_nodes_list(const Doc& certification, size_t category, Holds holds) {
  std::ranges::sort(holds, {}, &Hold::node);
  Doc rows = Doc::array();
  for (const Hold& hold : holds)
    rows.push(Doc::object(
        {{"name", hold.node}, {"reason", monitor_reason(hold.reason)}, {"message", hold.message}}));
  Doc list = empty_list("failed", certification, category);
  store_packed(list, kFailedKey, to_json(rows));
  return list;
}

Doc succeeded_nodes_list(const Doc& certification, size_t category, Strings nodes) {
  std::ranges::sort(nodes);
  Doc list = empty_list("succeeded", certification, category);
  store_packed(list, "succeeded-nodes.csv.gz", join(nodes, ","));
  return list;
}

void strike_off(Doc& config_map, const std::set<std::string>& nodes) {
  constexpr size_t kLongestList = size_t{16} << 20;
  Doc::Array rows;
  try {
    const std::string packed = from_base64(config_map["binaryData"][kFailedKey].text());
    rows = parse_json(gunzip(packed, kLongestList), kFailedKey).items();
  } catch (const InvalidInput&) {
    // Someone has put something else there, which names no node.
    return;
  }
  if (std::erase_if(rows, [&](const Doc& row) { return nodes.contains(row["name"].text()); }) > 0)
    store_packed(config_map, kFailedKey, to_json(Doc::array(std::move(rows))));
}

}  // namespace muster::handoff
