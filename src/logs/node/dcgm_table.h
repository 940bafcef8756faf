#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/doc/doc.h"

namespace muster {

/// The table that `dcgmi diag` prints without -j, in versions 2 to 4.
class DcgmTable {
 public:
  static bool is_heading(std::string_view text);

  /// False if the line is no part of it.
  bool read(std::string_view text);
  bool closed() const { return closed_; }
  /// What -j would have printed, but for the errors' numbers.
  Doc report() const;

 private:
  struct Result {
    /// Such as GPU and 2. Empty for the whole test.
    std::string group;
    std::string id;
    std::string text;
  };
  struct Test {
    std::string category;
    std::string name;
    std::vector<Result> statuses;
    std::vector<Result> warnings;
  };

  void read_row(std::string_view name, std::string_view cell);
  bool read_status(std::string_view cell);
  static Doc to_json_form(const Test& test);

  std::vector<Test> tests_;
  Doc metadata_ = Doc::object();
  std::string category_;
  /// A row with no name continues a warning, or something that is not kept.
  bool in_warning_ = false;
  bool closed_ = false;
  size_t rows_ = 0;
};

}  // namespace muster
