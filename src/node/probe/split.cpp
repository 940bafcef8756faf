#include "node/probe/split.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "node/probe/failure.h"

namespace muster::probe {

RankGroups::RankGroups(std::vector<int> groups) : groups_(std::move(groups)) {
  std::map<int, int> sizes;
  for (const int group : groups_) indices_.push_back(sizes[group]++);
  for (const auto& [group, size] : sizes) {
    if (group_size_ != 0 && size != group_size_)
      throw Failure(Cause::kSetup,
                    fmt::format("--split gives groups of {} and of {} ranks", group_size_, size));
    group_size_ = size;
  }
}

Strings RankGroups::by_group(const Strings& all, const Decide& decide) const {
  if (groups_.empty()) return decide(all);
  std::map<int, Strings> groups;
  for (size_t seat = 0; seat < all.size(); ++seat) groups[groups_.at(seat)].push_back(all[seat]);
  for (auto& [group, words] : groups) words = decide(words);
  Strings answers;
  for (size_t seat = 0; seat < all.size(); ++seat) {
    const Strings& own = groups[groups_[seat]];
    answers.push_back(own.at(own.size() == 1 ? 0 : indices_[seat]));
  }
  return answers;
}

Split::Split(std::string_view text) {
  for (const std::string_view node : split(text, '/')) {
    std::vector<int>& groups = nodes_.emplace_back();
    for (const std::string_view entry : split(node, ',')) {
      const int64_t group = parse_int(entry).value_or(-1);
      if (entry != "-" && (group < 0 || group > 1'000'000))
        throw InvalidInput("'{}' is not a group's number or -", entry);
      groups.push_back(static_cast<int>(group));
    }
    if (std::ranges::max(groups) < 0) throw InvalidInput("'{}' leaves a whole node idle", node);
  }
}

std::vector<int> Split::devices_of(int node, int nodes, int count) const {
  if (nodes_.size() > 1 && std::ssize(nodes_) != nodes)
    throw Failure(Cause::kSetup,
                  fmt::format("--split is for {} nodes, and there are {}", nodes_.size(), nodes));
  const std::vector<int> groups = empty() ? std::vector<int>(count) : groups_on(node);
  if (std::ssize(groups) > count)
    throw Failure(Cause::kSetup,
                  fmt::format("--split is for {} ranks, and this node has {}", groups.size(), count));
  std::vector<int> devices;
  for (int device = 0; device < std::ssize(groups); ++device) {
    if (groups[device] >= 0) devices.push_back(device);
  }
  return devices;
}

RankGroups Split::seating(int nodes) const {
  std::vector<int> groups;
  for (int node = 0; node < nodes && !empty(); ++node)
    std::ranges::copy_if(groups_on(node), std::back_inserter(groups), [](int group) { return group >= 0; });
  return RankGroups(std::move(groups));
}

}  // namespace muster::probe
