#include "model/groups/kind_doc.h"

#include "formats/cel/threshold.h"
#include "formats/doc/fields.h"

namespace muster {
namespace {

void check_group_threshold(const Doc& expression) { const Threshold checked(expression.text()); }

std::vector<Schema::Field> traffic_fields() {
  return {{"collective", Schema::one_of(all_names<Pattern>())},
          {"bytes", Schema::string([](const Doc& size) {
             if (parse_bytes(size.text()) < 1024) throw InvalidInput("must be at least 1K");
           })},
          {"threshold", Schema::string(check_group_threshold)}};
}

Traffic traffic_over(const Doc& doc, Traffic traffic) {
  if (!doc["collective"].is_null()) traffic.collective = from_doc<Pattern>(doc["collective"]);
  if (!doc["bytes"].is_null()) traffic.bytes = parse_bytes(doc["bytes"].text());
  if (!doc["threshold"].is_null()) traffic.threshold = doc["threshold"].text();
  return traffic;
}

void add_traffic(Doc& doc, const Traffic& traffic) {
  doc.add("collective", name_of(traffic.collective));
  if (traffic.bytes > 0) doc.add("bytes", traffic.bytes);
  if (!traffic.threshold.empty()) doc.add("threshold", traffic.threshold);
}

Ranks ranks_from(const Doc& doc) {
  if (!doc.is_array()) return parse_ranks(doc.text());
  const Strings pieces = each_of(doc.items(), &Doc::text);
  return parse_ranks(join(pieces, ","));
}

std::vector<GridAxis> grid_from(const Doc& list, int world_size) {
  std::vector<GridAxis> grid;
  int64_t spanned = 1;
  for (const Doc& item : list.items()) {
    const int64_t size = item["size"].integer();
    const int64_t stride = item["stride"].integer();
    const bool in_range = size > 0 && stride > 0 && size <= world_size && stride <= world_size;
    if (!in_range || stride % spanned != 0 || world_size % (size * stride) != 0)
      throw InvalidInput("its grid does not tile {}", count_of(world_size, "rank"));
    spanned = size * stride;
    grid.push_back({static_cast<int>(size), static_cast<int>(stride)});
  }
  return grid;
}

}  // namespace

std::vector<Schema::Field> kind_setting_fields() {
  std::vector<Schema::Field> fields = traffic_fields();
  fields.push_back({"tested", Schema::boolean()});
  fields.push_back({"nvlink", Schema::boolean()});
  return fields;
}

Schema listed_groups_schema() {
  std::vector<Schema::Field> fields = traffic_fields();
  fields.push_back({"name", Schema::string()});
  fields.push_back(required_field("ranks", Schema::any()));
  return Schema::list(Schema::any().with([record = Schema::record(std::move(fields))](const Doc& group) {
    if (group.is_object()) validate(group, record, "the group");
    ranks_from(group.is_object() ? group["ranks"] : group);
  }),
                      1);
}

void apply_kind_settings(const Doc& doc, GroupKind& kind) {
  kind.traffic = traffic_over(doc, kind.traffic);
  kind.tested = doc["tested"].boolean(kind.tested);
  kind.wants_nvlink = doc["nvlink"].boolean(kind.wants_nvlink);
}

void read_listed_groups(const Doc& list, GroupKind& kind) {
  size_t listed = 0;
  for (const Doc& item : list.items()) {
    RankGroup& group = kind.groups.emplace_back();
    group.name = item["name"].text();
    group.ranks = ranks_from(item.is_object() ? item["ranks"] : item);
    if (Traffic own = traffic_over(item, kind.traffic); own != kind.traffic) group.traffic = std::move(own);
    if (listed += group.ranks.size(); listed > kMaxWorldSize)
      throw InvalidInput("the {} groups hold more than {} ranks", kind.name, kMaxWorldSize);
  }
}

Doc kind_to_doc(const GroupKind& kind) {
  Doc doc = Doc::object({{"name", kind.name}});
  if (!kind.parent.empty()) doc.add("parent", kind.parent);
  add_traffic(doc, kind.traffic);
  if (!kind.tested) doc.add("tested", false);
  if (kind.order_unknown) doc.add("orderUnknown", true);
  if (kind.wants_nvlink) doc.add("nvlink", true);
  if (kind.partial) doc.add("partial", true);
  Doc& list = doc.add(kind.grid.empty() ? "groups" : "grid", Doc::array());
  for (const GridAxis& axis : kind.grid)
    list.push(Doc::object({{"size", axis.size}, {"stride", axis.stride}}));
  if (!kind.grid.empty()) return doc;
  for (const RankGroup& group : kind.groups) {
    Doc& item = list.push(Doc::object());
    if (!group.name.empty()) item.add("name", group.name);
    item.add("ranks", format_ranks(group.ranks));
    if (group.traffic) add_traffic(item, *group.traffic);
  }
  return doc;
}

GroupKind kind_from_doc(const Doc& doc, int world_size) {
  GroupKind kind{.name = doc["name"].text(),
                 .parent = doc["parent"].text(),
                 .order_unknown = doc["orderUnknown"].boolean(),
                 .partial = doc["partial"].boolean()};
  if (kind.name.empty()) throw InvalidInput("a kind of group has no name");
  try {
    apply_kind_settings(doc, kind);
    if (!kind.traffic.threshold.empty()) check_group_threshold(doc["threshold"]);
    kind.grid = grid_from(doc["grid"], world_size);
    if (kind.grid.empty()) read_listed_groups(doc["groups"], kind);
    if (!kind.grid.empty()) kind.groups = grid_groups(world_size, kind.grid);
  } catch (const InvalidInput& error) {
    throw InvalidInput("kind '{}': {}", printable(kind.name), error.what());
  }
  return kind;
}

}  // namespace muster
