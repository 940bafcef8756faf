#include "model/cluster/cluster.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/error.h"

namespace muster {

const std::string* Node::label(const std::string& key) const {
  const auto found = labels.find(key);
  return found == labels.end() ? nullptr : &found->second;
}

Cluster::Cluster(std::vector<Node> nodes) : nodes_(std::move(nodes)) {
  std::ranges::sort(nodes_, natural_less, &Node::name);
  const auto twice = std::ranges::adjacent_find(nodes_, {}, &Node::name);
  if (twice != nodes_.end()) throw InvalidInput("the node '{}' is listed twice", twice->name);
}

const Node* Cluster::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(nodes_, name, natural_less, &Node::name);
  return found != nodes_.end() && found->name == name ? &*found : nullptr;
}

Node* Cluster::find(std::string_view name) { return const_cast<Node*>(std::as_const(*this).find(name)); }

void check_node_name(std::string_view name) {
  const auto allowed = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '-' || c == '_' || c == ':' ||
           c == '@';
  };
  if (name.empty() || name.size() > 253 || name[0] == '-' || !std::ranges::all_of(name, allowed)) {
    throw InvalidInput(
        "'{}' is not a node name: use up to 253 letters, digits and . - _ : @, and do not start with a dash",
        printable(name.substr(0, 260)));
  }
}

}  // namespace muster
