#include "model/cluster/topology/name_index.h"

#include "base/text.h"

namespace muster::topology {
namespace {

/// "n1" for N1.example.com. An address stays whole.
std::string short_name(const std::string& name) {
  const std::string_view first = std::string_view(name).substr(0, name.find('.'));
  return parse_int(first) ? name : to_lower(first);
}

}  // namespace

void NameIndex::add(const std::string& name) { by_short_name_.emplace(short_name(name), name); }

const std::string* NameIndex::resolve(const std::string& name) const {
  const auto [first, last] = by_short_name_.equal_range(short_name(name));
  for (auto at = first; at != last; ++at) {
    if (at->second == name) return &at->second;
  }
  if (first == last || std::next(first) != last) return nullptr;
  // n1.a and n1.b are two hosts.
  const bool both_long = contains(name, ".") && contains(first->second, ".");
  return both_long && to_lower(name) != to_lower(first->second) ? nullptr : &first->second;
}

}  // namespace muster::topology
