#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace muster::cel {

/// The code points of UTF-8 text, each as its bytes, for a range-based for. A stray byte counts as one.
class Characters {
 public:
  explicit Characters(std::string_view text) : rest_(text) {}

  Characters begin() const { return *this; }
  static std::nullptr_t end() { return nullptr; }
  bool operator==(std::nullptr_t) const { return rest_.empty(); }
  std::string_view operator*() const;
  void operator++() { rest_.remove_prefix((**this).size()); }

 private:
  std::string_view rest_;
};

size_t count_characters(std::string_view text);

}  // namespace muster::cel
