#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/process.h"
#include "formats/doc/doc.h"

namespace muster {

/// The words of a command, and of the scripts in it, with the scripts' plain assignments followed. Flags are
/// spelt with hyphens, and stand apart from their values.
class CommandWords {
 public:
  CommandWords(const Strings& words, Environment env);

  bool mentions(std::string_view part) const;
  bool has_flag(std::string_view flag) const { return contains(words_, flag); }
  /// What follows the last of these flags. It is ${} if that depends on which branch the script takes.
  std::optional<std::string> value_of(const Strings& flags) const;

 private:
  void add_script(std::string_view script);
  void add_piece(const std::string& piece);
  void add_word(std::string word, int depth);
  void end_branch();

  Environment env_;
  size_t substituted_ = 0;
  Strings words_;
  /// For each word, whether it stands in a branch.
  std::vector<bool> conditional_;
  /// For each open `if` or `case`, the variables that its present branch has changed.
  std::vector<Strings> branches_;
};

/// A Kubernetes container's command and arguments.
Strings words_of_container(const Doc& container);
/// Its variables. One whose value cannot be read from `pod` stands as ${NAME}, and each envFrom as the name
/// PREFIX*, so that no script's default is taken for them.
Environment variables_of_container(const Doc& container, const Doc& pod);

}  // namespace muster
