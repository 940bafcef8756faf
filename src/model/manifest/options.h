#pragma once

#include <array>
#include <map>
#include <string>

#include "base/enum_names.h"
#include "formats/doc/schema.h"

namespace muster {

enum class Scale { kIntraNode, kIntraRack, kFullScale, kDiagnose };
constexpr auto names_of(Scale /*unused*/) {
  return std::to_array<std::string_view>({"intra-node", "intra-rack", "full-scale", "diagnose"});
}

/// An option's value, already checked against its schema.
struct Setting {
  Doc value;
  /// "file:line", or the flag that set it.
  std::string origin;
};
using Options = std::map<std::string, Setting, std::less<>>;

/// Who acts on an option.
enum class OptionScope {
  /// muster itself, for every category.
  kOrchestration,
  /// The categories whose catalog entry lists it.
  kWorkload,
  /// Only a backend that runs containers.
  kContainer,
};

/// Every option, as it may stand under `spec` or under a category's `options`.
const Schema& options_schema();
OptionScope scope_of(std::string_view option);

/// The members of a validated record that are options.
Options read_options(const Doc& record, std::string_view source);

}  // namespace muster
