#include "model/cluster/host_file.h"

#include <algorithm>

#include "base/error.h"
#include "base/hostlist.h"
#include "formats/doc/parse.h"

namespace muster {
namespace {

void read_host_line(std::string_view line, std::map<std::string, Labels>& hosts) {
  Strings lists;
  Labels labels;
  for (std::string_view word : split_words(line.substr(0, line.find('#')))) {
    if (const size_t equals = word.find('='); equals != std::string_view::npos) {
      add_host_label(labels, std::string(word.substr(0, equals)), std::string(word.substr(equals + 1)));
      continue;
    }
    if (word.starts_with("node/")) word.remove_prefix(5);
    // MPICH writes host:slots. An IPv6 address has more colons.
    if (std::ranges::count(word, ':') == 1) word = word.substr(0, word.find(':'));
    lists.emplace_back(word);
  }
  if (lists.empty() && !labels.empty()) throw InvalidInput("labels need a host in front of them");
  for (const std::string& name : expand_hostlist(join(lists, " "))) {
    check_node_name(name);
    Labels& known = hosts[name];
    for (const auto& [key, value] : labels) known[key] = value;
  }
  if (hosts.size() > kMaxHostlistNames) throw InvalidInput("more than {} hosts", kMaxHostlistNames);
}

}  // namespace

void add_host_label(Labels& labels, const std::string& key, const std::string& value) {
  if (key == "gpus") {
    if (parse_int(value).value_or(-1) < 0) throw InvalidInput("gpus={} is not a count", value);
    labels[kGpuCountLabel] = value;
    labels[kGpuPresentLabel] = value == "0" ? "false" : "true";
  } else if (key == "model") {
    labels[kGpuProductLabel] = value;
  } else if (key == "clique") {
    labels[kCliqueLabel] = value;
  } else if (key == "leaf" || key == "spine" || key == "core") {
    labels["network.topology.nvidia.com/" + key] = value;
  }
  labels[key] = value;
}

std::vector<Node> read_host_file(std::string_view text, std::string_view source) {
  std::map<std::string, Labels> hosts;
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    try {
      ++number;
      read_host_line(line, hosts);
    } catch (const InvalidInput& error) {
      throw InvalidInput("{}: {}", place(source, number), error.what());
    }
  }
  std::vector<Node> nodes;
  nodes.reserve(hosts.size());
  for (auto& [name, labels] : hosts) nodes.push_back({.name = name, .labels = std::move(labels)});
  return nodes;
}

}  // namespace muster
