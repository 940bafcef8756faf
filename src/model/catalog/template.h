#pragma once

#include <string>
#include <string_view>

#include "base/template_text.h"
#include "formats/cel/program.h"

namespace muster {

/// Expands the catalog's templates: `${EXPR}` is CEL over the variables, and `$${` is a literal `${`.
/// Each method throws InvalidInput.
class TemplateScope {
 public:
  explicit TemplateScope(const Doc& variables);

  std::string expand(std::string_view text) const;
  /// A word that is one expression giving a list becomes that list's words. Values are never split.
  Strings expand_words(const Strings& words) const;
  Doc evaluate(std::string_view expression) const;

 private:
  cel::Variables variables_;
  Strings names_;
};

/// Throws InvalidInput if the syntax is wrong. Names are checked only on expansion.
void check_template(std::string_view text);

}  // namespace muster
