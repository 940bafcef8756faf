#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/backend.h"

namespace muster {

inline constexpr std::string_view kHidden = "[hidden]";

/// Whether a variable of that name holds a secret, as HF_TOKEN and PGPASSWORD do.
bool names_secret(std::string_view variable);

/// With the password of an address hidden, however short.
std::string without_credential(std::string value);

/// Takes secrets out of text: the values of such variables, and passwords in the addresses of any.
class Concealer {
 public:
  /// Those of this process, and of the run's workloads.
  explicit Concealer(const Run& run);

  std::string conceal(std::string text) const;
  /// Before anything reads or stores a job's output. The start of what may be a secret is held back until the
  /// next piece, or the job's end.
  void screen(std::vector<Event>& events);

 private:
  void learn(std::string_view name, std::string_view value);
  size_t unfinished_length(std::string_view text) const;

  /// The longest first, since one may hold another.
  Strings secrets_;
  std::map<std::string, std::string> held_;
};

}  // namespace muster
