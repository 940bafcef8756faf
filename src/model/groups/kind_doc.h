#pragma once

#include <vector>

#include "formats/doc/schema.h"
#include "model/groups/group_tree.h"

// What a layout and a map say alike about a kind of group.

namespace muster {

/// collective, bytes, threshold, tested and nvlink.
std::vector<Schema::Field> kind_setting_fields();
/// A list whose items are "0-7", [0, 1], or {name, ranks} with traffic of their own.
Schema listed_groups_schema();

/// Lays what `doc` gives of those fields over `kind`. Throws InvalidInput.
void apply_kind_settings(const Doc& doc, GroupKind& kind);
/// After the kind's settings, on which a group's own traffic builds. Throws InvalidInput.
void read_listed_groups(const Doc& list, GroupKind& kind);

/// Compact: a grid stands for its groups.
Doc kind_to_doc(const GroupKind& kind);
/// Throws InvalidInput.
GroupKind kind_from_doc(const Doc& doc, int world_size);

}  // namespace muster
