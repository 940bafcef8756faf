#pragma once

#include <map>
#include <string>

namespace muster::topology {

/// "n1" for N1.example.com. An address stays whole.
std::string short_name(std::string_view name);

/// The host that a file of `program`'s output is called after: n1.xml and n1.example.com.txt give n1 and
/// n1.example.com. Throws InvalidInput if the source is no such file.
std::string host_of_file(std::string_view source, std::string_view program);
[[noreturn]] void refuse_nameless(std::string_view source, std::string_view program);

/// Finds the node that another source means: sources differ in case, and in whether names have their domain.
class NameIndex {
 public:
  void add(const std::string& name);
  /// The name itself, or else the only one with its short name, or else null.
  const std::string* resolve(const std::string& name) const;

 private:
  std::multimap<std::string, std::string> by_short_name_;
};

}  // namespace muster::topology
