#pragma once

#include <bitset>
#include <functional>
#include <map>
#include <set>

#include "run/engine/run.h"
#include "run/engine/secrets.h"

namespace muster {

/// Takes secrets out of what is stored or shown. Readers of output get it raw, so that hiding changes no
/// verdict.
class Redactor {
 public:
  /// Knows credentials only by their shapes.
  Redactor() = default;
  /// Also knows the secrets of the run's workloads, its backend and this process, wherever they turn up.
  explicit Redactor(const Run& run);

  /// Whole lines of a job's output.
  std::string redact(std::string_view text) const;
  /// A piece of output that may have been cut off within a secret.
  std::string redact_excerpt(std::string_view text) const;
  /// Of a line that is too long to wait for its end: how much can be redacted now without splitting a secret.
  size_t settled_length(std::string_view line) const;

  /// Variables, words, a Command or a Doc: see visit_secrets.
  template <class Settings>
  Settings redact_settings(Settings settings) const {
    visit_secrets(settings, [this](std::string& text, Secrets secrets) {
      find_known(text, secrets);
      text = hide(text, std::move(secrets));
    });
    return settings;
  }

 private:
  /// One that is not harmless.
  struct Variable {
    /// The first line of each.
    std::set<std::string> values;
    /// The workload is given it, perhaps with a value that only the node knows.
    bool is_given = false;
  };

  void learn(std::string_view text, Secret::Kind kind);
  void learn_variable(const Run& run, const std::string& name, const std::string& value, bool is_given);
  void find_known(std::string_view text, Secrets& secrets) const;
  void find_listed_variables(std::string_view text, Secrets& secrets) const;
  Secrets secrets_in(std::string_view output) const;

  std::set<std::string, std::less<>> known_;
  /// Hashes of how they start, so that one pass over a text serves for thousands of them.
  std::bitset<65536> starts_;
  std::map<std::string, Variable, std::less<>> variables_;
};

}  // namespace muster
