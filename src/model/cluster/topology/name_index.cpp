#include "model/cluster/topology/name_index.h"

#include "base/error.h"
#include "base/text.h"

namespace muster::topology {

std::string short_name(std::string_view name) {
  const std::string_view first = name.substr(0, name.find('.'));
  return parse_int(first) ? std::string(name) : to_lower(first);
}

void refuse_nameless(std::string_view source, std::string_view program) {
  throw InvalidInput(
      "{}: {} does not say which host it ran on: start each line with 'HOST: ', as pdsh does, or give each "
      "host a file called HOST.txt",
      source, program);
}

std::string host_of_file(std::string_view source, std::string_view program) {
  std::string_view name = source.substr(source.rfind('/') + 1);
  name = name.substr(0, name.rfind('.'));
  if (name.empty() || name.starts_with('-') || source.starts_with("/dev/fd/") || source == "/dev/stdin" ||
      contains(name, " "))
    refuse_nameless(source, program);
  return std::string(name);
}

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
