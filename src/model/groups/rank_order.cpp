#include "model/groups/rank_order.h"

#include "base/text.h"

namespace muster {

std::string ranked_name(const Doc& pod) {
  const Doc& spec = pod["spec"];
  const std::string host = spec["hostname"].text();
  // The dot that follows it in the full name sorts after a hyphen.
  return (host.empty() ? pod["metadata"]["name"].text() : host) + (spec.has("subdomain") ? "." : "");
}

bool ranks_before(RankOrder order, std::string_view name, std::string_view other) {
  return order == RankOrder::kString || order == RankOrder::kHostname ? name < other
                                                                      : natural_less(name, other);
}

}  // namespace muster
