#pragma once

#include <map>
#include <string>

#include "base/units.h"
#include "features/nvlink/model/domain.h"

namespace muster::nvlink {

/// What the latest certification of a host came to.
struct StoredVerdict {
  std::string result;
  Time time;
};
using Verdicts = std::map<std::string, StoredVerdict>;

/// In Prometheus's text format.
std::string expose_metrics(const Snapshot& snapshot, const Verdicts& verdicts);

}  // namespace muster::nvlink
