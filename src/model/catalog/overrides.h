#pragma once

#include <string>

#include "base/text.h"
#include "formats/doc/doc.h"

namespace muster {

/// What an override's condition can ask about.
struct OverrideContext {
  std::string category;
  std::string platform;
  std::string gpu_architecture;
  /// efa, ib, roce or tcpxo, or empty if the nodes do not show it.
  std::string fabric;
  std::string test_scale;
  int domain_count = 0;
  /// Whether the backend runs the workload in its image.
  bool containers = false;
};

/// Whether every part of `when` holds for `definition`, a catalog entry. Throws InvalidInput.
bool override_applies(const Doc& when, const Doc& definition, const OverrideContext& context);

/// False if the entry's name, launch or device rule the override out, whatever the nodes are.
bool override_may_apply(const Doc& override, const Doc& definition);

/// Merges the `set` of each override that applies into `definition`, in order, and returns their names.
/// Maps merge by key and `mpiArgs` add up, so that an override cannot wipe out an earlier one by accident.
Strings apply_overrides(const Doc& overrides, Doc& definition, const OverrideContext& context);

}  // namespace muster
