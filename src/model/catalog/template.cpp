#include "model/catalog/template.h"

namespace muster {
namespace {

std::string substitute(std::string_view text, const auto& value_of) {
  std::string expanded;
  for (size_t open = text.find("${"); open != std::string_view::npos; open = text.find("${")) {
    expanded += text.substr(0, open);
    if (open > 0 && text[open - 1] == '$') {
      expanded += '{';
      text.remove_prefix(open + 2);
      continue;
    }
    const size_t close = text.find('}', open);
    if (close == std::string_view::npos) throw InvalidInput("'${{' is never closed in: {}", text);
    expanded += value_of(text.substr(open + 2, close - open - 2));
    text.remove_prefix(close + 1);
  }
  return expanded += text;
}

}  // namespace

TemplateScope::TemplateScope(const Doc& variables) {
  for (const auto& [name, value] : variables.members()) {
    variables_.emplace(name, cel::Value::from_doc(value));
    names_.push_back(name);
  }
}

Doc TemplateScope::evaluate(std::string_view expression) const {
  try {
    return cel::Program::compile(expression, names_).evaluate(variables_).to_doc();
  } catch (const cel::Error& error) {
    throw InvalidInput("in ${{{}}}: {}", expression, error.what());
  }
}

std::string TemplateScope::expand(std::string_view text) const {
  return substitute(text, [&](std::string_view expression) { return evaluate(expression).text(); });
}

Strings TemplateScope::expand_words(const Strings& words) const {
  Strings expanded;
  for (const std::string_view word : words) {
    if (!word.starts_with("${") || word.find('}') != word.size() - 1) {
      expanded.push_back(expand(word));
      continue;
    }
    const Doc value = evaluate(word.substr(2, word.size() - 3));
    if (!value.is_array()) expanded.push_back(value.text());
    for (const Doc& item : value.items()) expanded.push_back(item.text());
  }
  return expanded;
}

void check_template(std::string_view text) {
  substitute(text, [](std::string_view expression) {
    try {
      cel::Program::compile_unchecked(expression);
    } catch (const cel::Error& error) {
      throw InvalidInput("in ${{{}}}: {}", expression, error.what());
    }
    return "";
  });
}

}  // namespace muster
