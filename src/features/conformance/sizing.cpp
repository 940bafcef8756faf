#include "features/conformance/sizing.h"

#include <algorithm>
#include <cassert>
#include <optional>

#include "features/placement/quantity.h"

namespace muster::conformance {
namespace {

/// Further nodes are added while they hold no more than this together.
constexpr int64_t kUsualPlaces = 15;
constexpr int64_t kMostPerNode = 63;

/// The smallest member of which `node` holds no more than `count`, by CPU or by memory, if one fits it now.
std::optional<Room> member_for(const NodeRoom& node, int64_t count) {
  constexpr int64_t kMebibyte = 1 << 20;
  const Room by_cpu = {std::max(kSmallMember.cpu, node.allocatable.cpu / (count + 1) + 1),
                       kSmallMember.memory};
  const Room by_memory = {
      kSmallMember.cpu,
      std::max(kSmallMember.memory, (node.allocatable.memory / (count + 1) / kMebibyte + 1) * kMebibyte)};
  for (const Room& member : {by_cpu, by_memory}) {
    if (members_in(node.free, member) > 0) return member;
  }
  return {};
}

/// Moves the node on which the member fits to the front.
Room choose_member(std::vector<NodeRoom>& nodes) {
  for (int64_t count = 1; count <= kMostPerNode; ++count) {
    for (auto node = nodes.begin(); node != nodes.end(); ++node) {
      if (const auto member = member_for(*node, count)) {
        std::rotate(nodes.begin(), node, node + 1);
        return *member;
      }
    }
  }
  return {std::max(kSmallMember.cpu, nodes[0].allocatable.cpu / 2 + 1), kSmallMember.memory};
}

}  // namespace

int64_t members_in(const Room& room, const Room& member) {
  return std::min(room.cpu / member.cpu, room.memory / member.memory);
}

Sizing size_gang(std::vector<NodeRoom> nodes, int64_t fewest) {
  assert(!nodes.empty());
  // The more a node has free, the less likely that others fill it before the scheduler looks.
  std::ranges::stable_sort(nodes, std::greater(), [](const NodeRoom& node) { return node.free.cpu; });
  Sizing sizing{.member = choose_member(nodes)};
  for (NodeRoom& node : nodes) {
    const int64_t places = members_in(node.allocatable, sizing.member);
    if (!sizing.nodes.empty() && (places == 0 || sizing.most + places > kUsualPlaces)) continue;
    sizing.most += places;
    sizing.fit += members_in(node.free, sizing.member);
    sizing.nodes.push_back(std::move(node));
  }
  // Coscheduling keeps trying, and says nothing, while no more than a tenth of a gang lacks a place.
  sizing.members = std::max(fewest, sizing.most + 1 + sizing.most / 8);
  return sizing;
}

Doc to_quantities(const Room& room) {
  return Doc::object({{"cpu", placement::format_amount("cpu", room.cpu)},
                      {"memory", placement::format_amount("memory", room.memory)}});
}

Doc describe(const Sizing& sizing) {
  Doc nodes = Doc::array();
  for (const NodeRoom& node : sizing.nodes) {
    nodes.push(Doc::object({{"name", node.name},
                            {"allocatable", to_quantities(node.allocatable)},
                            {"free", to_quantities(node.free)}}));
  }
  return Doc::object({{"members", sizing.members},
                      {"requests", to_quantities(sizing.member)},
                      {"fitNow", sizing.fit},
                      {"fitIfEmpty", sizing.most},
                      {"nodes", nodes}});
}

}  // namespace muster::conformance
