#include "model/groups/group_map.h"

#include "base/bytes/bytes.h"
#include "base/encoding.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "model/groups/kind_doc.h"

namespace muster {
namespace {

constexpr int kMapVersion = 1;

std::string inflate_map(std::string_view bytes, const std::string& source) {
  return with_context(fmt::format("{}: the gzipped map is damaged", source), [&] { return gunzip(bytes); });
}

void add_unless_empty(Doc& doc, const char* key, const auto& value) {
  if (!value.empty()) doc.add(key, to_doc(value));
}

Doc member_to_doc(const GangMember& member) {
  Doc doc = Doc::object({{"name", member.name}});
  add_unless_empty(doc, "uid", member.uid);
  add_unless_empty(doc, "node", member.node);
  add_unless_empty(doc, "address", member.address);
  doc.add("ranks", format_ranks(member.ranks));
  add_unless_empty(doc, "clique", member.clique);
  add_unless_empty(doc, "switches", member.switches);
  add_unless_empty(doc, "absent", member.absent);
  return doc;
}

GroupMap checked_map(const Doc& doc) {
  if (!doc["members"].is_array() || !doc["version"].is_int())
    throw InvalidInput("this is no group map: that is plain JSON with \"version\": 1 and a list of members");
  if (doc["version"].integer() != kMapVersion)
    throw InvalidInput("the map has version {}, and this muster reads {}", doc["version"].text(),
                       kMapVersion);
  GroupMap map{.gang = doc["gang"].text(),
               .attempt = doc["attempt"].text(),
               .roster = {.source = doc["source"].text(), .order_unknown = doc["orderUnknown"].text()},
               .awaited = from_doc<Strings>(doc["awaited"]),
               .refused = doc["refused"].text(),
               .obstacle = doc["obstacle"].text()};
  size_t ranks = 0;
  for (const Doc& item : doc["members"].items()) {
    map.roster.members.push_back({.name = item["name"].text(),
                                  .uid = item["uid"].text(),
                                  .node = item["node"].text(),
                                  .address = item["address"].text(),
                                  .ranks = parse_ranks(item["ranks"].text()),
                                  .clique = item["clique"].text(),
                                  .switches = from_doc<Strings>(item["switches"]),
                                  .absent = item["absent"].text()});
    if (ranks += map.roster.members.back().ranks.size(); ranks > kMaxWorldSize)
      throw InvalidInput("the members hold more than {} ranks", kMaxWorldSize);
  }
  if (!map.awaited.empty() || !map.refused.empty() || !map.obstacle.empty()) return map;

  map.tree.world_size = static_cast<int>(member_of_rank(map.roster).size());
  if (doc["worldSize"].integer(map.tree.world_size) != map.tree.world_size)
    throw InvalidInput("worldSize is {}, but the members hold {}", doc["worldSize"].text(),
                       count_of(ranks, "rank"));
  for (const Doc& kind : doc["kinds"].items())
    map.tree.kinds.push_back(kind_from_doc(kind, map.tree.world_size));
  check_tree(map.tree);
  return map;
}

}  // namespace

Doc map_to_doc(const GroupMap& map) {
  Doc doc = Doc::object({{"version", kMapVersion}, {"gang", map.gang}, {"attempt", map.attempt}});
  if (map.tree.world_size > 0) doc.add("worldSize", map.tree.world_size);
  add_unless_empty(doc, "source", map.roster.source);
  add_unless_empty(doc, "orderUnknown", map.roster.order_unknown);
  add_unless_empty(doc, "awaited", map.awaited);
  add_unless_empty(doc, "refused", map.refused);
  add_unless_empty(doc, "obstacle", map.obstacle);
  Doc& members = doc.add("members", Doc::array());
  for (const GangMember& member : map.roster.members) members.push(member_to_doc(member));
  Doc& kinds = doc.add("kinds", Doc::array());
  for (const GroupKind& kind : map.tree.kinds) kinds.push(kind_to_doc(kind));
  return doc;
}

GroupMap map_from_doc(const Doc& doc, const std::string& source) {
  return with_context(source, [&] { return checked_map(doc); });
}

GroupMap read_map(std::string_view bytes, const std::string& source) {
  const std::vector<Doc> documents = parse_documents(
      normalize_text(bytes.starts_with("\x1f\x8b") ? inflate_map(bytes, source) : std::string(bytes)),
      source);
  return map_from_doc(documents.size() == 1 ? documents[0] : Doc(), source);
}

}  // namespace muster
