#include "model/groups/layout.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/error.h"
#include "formats/doc/parse.h"
#include "model/groups/frameworks.h"
#include "model/groups/kind_doc.h"
#include "model/groups/pod_groups.h"

namespace muster {
namespace {

const Framework* framework_of(const Doc& spec) {
  const auto found = std::ranges::find(frameworks(), spec["framework"].text(), &Framework::name);
  return found == frameworks().end() ? nullptr : &*found;
}

Schema own_kind_schema() {
  std::vector<Schema::Field> fields = kind_setting_fields();
  fields.push_back(required_field("name", Schema::string([](const Doc& name) {
                                    if (name.text().empty() || contains(name.text(), "/"))
                                      throw InvalidInput("must be a word without '/'");
                                  })));
  fields.push_back({"parent", Schema::string()});
  fields.push_back({"partial", Schema::boolean()});
  fields.push_back({"groups", listed_groups_schema()});
  fields.push_back({"label", Schema::string()});
  fields.push_back(
      {"expression", Schema::string([](const Doc& text) { check_group_expression(text.text()); })});
  return Schema::record(std::move(fields), [](const Doc& kind) {
    const auto given = [&](const std::string& key) { return !kind[key].is_null(); };
    if (std::ranges::count_if(Strings{"groups", "label", "expression"}, given) != 1)
      throw InvalidInput("needs exactly one of groups, label and expression");
  });
}

void check_settings_suit_framework(const Doc& spec) {
  const Framework* framework = framework_of(spec);
  for (const auto& [key, value] : spec.members()) {
    if (value.is_null() || contains(Strings{"framework", "kinds", "traffic"}, key)) continue;
    if (framework == nullptr) throw InvalidInput("{} needs a framework", key);
    if (!contains(framework->settings, key))
      throw InvalidInput("{} has no setting {}; it takes {}", framework->name, key,
                         framework->settings.empty() ? "none" : join(framework->settings, ", "));
  }
}

Schema layout_schema() {
  const Strings names = each_of(frameworks(), &Framework::name);
  std::vector<Schema::Field> fields = {{"framework", Schema::one_of(names)},
                                       {"order", Schema::string()},
                                       {"mesh", Schema::string()},
                                       {"dpShard", Schema::integer(-1, kMaxWorldSize)},
                                       {"expertParallel", Schema::boolean()},
                                       {"dataBeforeExpert", Schema::boolean()},
                                       {"traffic", Schema::map(Schema::record(kind_setting_fields()))},
                                       {"kinds", Schema::list(own_kind_schema(), 0, 64)}};
  for (const char* size : {"tp", "cp", "pp", "dp", "ep", "etp", "pcp", "dcp", "dpReplicate"})
    fields.push_back({size, Schema::integer(1, kMaxWorldSize)});
  return Schema::record(std::move(fields), check_settings_suit_framework);
}

/// Whether the kind is the same in any order of the members: each group lies within one, or takes the same
/// local ranks from all.
bool holds_in_any_order(const GroupKind& kind, const Roster& roster) {
  const std::vector<int> group_of = group_of_rank(kind, roster.world_size());
  const auto shares_of = [&](const GangMember& member, bool by_group) {
    std::vector<int> shares;
    for (const int rank : member.ranks)
      shares.push_back(by_group || group_of[rank] < 0
                           ? group_of[rank]
                           : kind.groups[group_of[rank]].ranks[0] - member.ranks[0]);
    return shares;
  };
  const auto alike_everywhere = [&](bool by_group) {
    const std::vector<int> first = shares_of(roster.members[0], by_group);
    return std::ranges::all_of(
        roster.members, [&](const GangMember& member) { return shares_of(member, by_group) == first; });
  };
  const bool has_neighbours = kind.traffic.collective == Pattern::kSendReceive && roster.members.size() > 2;
  return alike_everywhere(false) || (alike_everywhere(true) && !has_neighbours);
}

/// Returns the names of the kinds that come from the pods alone, and not from their order.
Strings add_own_kinds(const Doc& spec, const Roster& roster, GroupTree& tree) {
  Strings from_pods;
  for (const Doc& entry : spec["kinds"].items()) {
    GroupKind kind = kind_named(entry["name"].text());
    kind.parent = entry["parent"].text();
    kind.partial = entry["partial"].boolean();
    apply_kind_settings(entry, kind);
    bool reads_order = true;
    if (!entry["expression"].is_null()) {
      ExpressionGroups found = group_by_expression(roster, entry["expression"].text());
      kind.groups = std::move(found.groups);
      reads_order = found.reads_order;
    } else if (!entry["label"].is_null()) {
      const std::string key = entry["label"].text();
      kind.groups = group_members(roster, [&](const GangMember& member) {
        if (!kind.partial && !member.ranks.empty() && !label_of(member, key))
          throw InvalidInput("rank {} is in no {} group: {} has no label {}", member.ranks[0], kind.name,
                             member.name, key);
        return label_of(member, key);
      });
      reads_order = false;
    } else {
      read_listed_groups(entry["groups"], kind);
    }
    if (!reads_order && kind.traffic.collective != Pattern::kSendReceive) from_pods.push_back(kind.name);
    tree.kinds.push_back(std::move(kind));
  }
  return from_pods;
}

void apply_traffic(const Doc& spec, GroupTree& tree) {
  const Strings names = each_of(tree.kinds, &GroupKind::name);
  // An axis of size 1 forms no group, and one layout serves several sizes of job.
  const Strings axes = {"tp",  "cp",   "dp",    "dp-cp",        "pp",  "ep", "etp",
                        "edp", "fsdp", "efsdp", "dp_replicate", "pcp", "dcp"};
  for (const auto& [name, settings] : spec["traffic"].members()) {
    const auto kind = std::ranges::find(tree.kinds, name, &GroupKind::name);
    if (kind != tree.kinds.end()) {
      apply_kind_settings(settings, *kind);
    } else if (!contains(axes, name)) {
      throw InvalidInput("traffic: there is no kind '{}'; {}", printable(name), suggest(name, names));
    }
  }
}

GroupTree tree_of(const Doc& spec, const Roster& roster) {
  GroupTree tree{.world_size = roster.world_size()};
  if (tree.world_size < 1 || tree.world_size > kMaxWorldSize)
    throw InvalidInput("a job has from 1 to {} ranks, and this one {}", kMaxWorldSize, tree.world_size);
  member_of_rank(roster);
  const Framework* framework = framework_of(spec);
  if (framework != nullptr) framework->add_kinds(spec, roster, tree);
  const size_t from_framework = tree.kinds.size();
  const Strings from_pods = add_own_kinds(spec, roster, tree);
  if (framework == nullptr && tree.kinds.empty()) add_grid_kind(tree, "world", {{tree.world_size, 1}});
  apply_traffic(spec, tree);
  check_tree(tree);

  for (size_t i = 0; i < tree.kinds.size() && !roster.order_unknown.empty(); ++i) {
    GroupKind& kind = tree.kinds[i];
    const bool by_pods =
        i < from_framework ? spec["framework"].text() == "grove" : contains(from_pods, kind.name);
    kind.order_unknown = kind.tested && !by_pods && !holds_in_any_order(kind, roster);
    if (kind.order_unknown) kind.tested = false;
  }
  return tree;
}

}  // namespace

JobLayout check_layout(Doc spec, const std::string& source) {
  static const Schema schema = layout_schema();
  validate(spec, schema, source);
  return {std::move(spec), source};
}

JobLayout read_layout(std::string_view text, const std::string& source) {
  std::vector<Doc> documents = parse_documents(normalize_text(std::string(text)), source);
  if (documents.size() != 1)
    throw InvalidInput("{}: expected one layout, and found {}", source, documents.size());
  return check_layout(std::move(documents[0]), source);
}

GroupTree build_tree(const JobLayout& layout, const Roster& roster) {
  try {
    return tree_of(layout.spec, roster);
  } catch (const InvalidInput& error) {
    if (layout.source.empty()) throw;
    throw InvalidInput("{}: {}", layout.source, error.what());
  }
}

}  // namespace muster
