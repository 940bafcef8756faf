#pragma once

#include <optional>
#include <string>

#include "formats/doc/doc.h"

namespace muster::handoff {

/// The values of muster's label and taint on a node, where it has them.
struct Marks {
  std::optional<std::string> label;
  std::optional<std::string> taint;

  bool operator==(const Marks&) const = default;
};

Marks marks_on(const Doc& node);
/// The merge patch that leaves `node` with `wanted` and all that others have put there. It conflicts if the
/// node has changed.
Doc patch_for(const Doc& node, const Marks& wanted);

}  // namespace muster::handoff
