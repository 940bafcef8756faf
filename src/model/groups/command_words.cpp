#include "model/groups/command_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/error.h"
#include "base/shell_words.h"

namespace muster {
namespace {

// The operator reads any tenant's command, so the work must stay in proportion to the text.
constexpr size_t kMaxSubstitutedBytes = 1 << 20;
constexpr size_t kMaxReferenceBytes = 1024;
constexpr int kMaxNestedAssignments = 8;

/// Whether a container's envFrom may set it.
bool may_be_imported(std::string_view name, const Environment& env) {
  return std::ranges::any_of(env, [&](const auto& variable) {
    const std::string_view pattern = variable.first;
    return pattern.ends_with('*') && name.starts_with(pattern.substr(0, pattern.size() - 1));
  });
}

/// Replaces $NAME, ${NAME}, ${NAME:-DEFAULT} and Kubernetes' $(NAME), where the name is known.
/// `substituted` adds up the values' bytes. A value that would take it past the limit counts as unknown.
std::string with_variables(std::string_view text, const Environment& env, size_t& substituted) {
  std::string result;
  for (size_t at = 0; (at = text.find('$')) != std::string_view::npos;) {
    result += text.substr(0, at);
    text.remove_prefix(at + 1);
    const char closer = text.starts_with('{') ? '}' : text.starts_with('(') ? ')' : '\0';
    size_t end = closer != '\0' ? text.substr(0, kMaxReferenceBytes).find(closer) : 0;
    while (closer == '\0' && end < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[end])) != 0 || text[end] == '_'))
      ++end;
    if (end == std::string_view::npos) {
      result += '$';
      continue;
    }
    const std::string_view inside = closer != '\0' ? text.substr(1, end - 1) : text.substr(0, end);
    const size_t fallback = inside.find(":-");
    const std::string name(inside.substr(0, fallback));
    const auto found = env.find(name);
    std::optional<std::string_view> value;
    if (found != env.end()) {
      value = found->second;
    } else if (fallback != std::string_view::npos && !may_be_imported(name, env)) {
      value = inside.substr(fallback + 2);
    }
    if (!value || substituted + value->size() > kMaxSubstitutedBytes) {
      result += '$';
      continue;
    }
    substituted += value->size();
    result += *value;
    text.remove_prefix(end + (closer != '\0' ? 1 : 0));
  }
  return result.append(text);
}

/// What the downward API gives for `path`, if that is a label, an annotation or the name.
const Doc* downward_value(const Doc& pod, const std::string& path) {
  if (path == "metadata.name") return pod["metadata"].find("name");
  for (const std::string part : {"labels", "annotations"}) {
    const std::string start = "metadata." + part + "['";
    if (path.starts_with(start) && path.ends_with("']"))
      return pod["metadata"][part].find(path.substr(start.size(), path.size() - start.size() - 2));
  }
  return nullptr;
}

}  // namespace

CommandWords::CommandWords(const Strings& words, Environment env) : env_(std::move(env)) {
  for (const std::string& word : words) add_script(word);
}

bool CommandWords::mentions(std::string_view part) const {
  return std::ranges::any_of(words_, [&](const std::string& word) { return contains(word, part); });
}

std::optional<std::string> CommandWords::value_of(const Strings& flags) const {
  std::optional<std::string> value;
  for (size_t i = words_.size(); i-- > 1;) {
    if (!contains(flags, words_[i - 1])) continue;
    if (value && *value != words_[i]) return "${}";
    value = words_[i];
    if (!conditional_[i]) break;
  }
  return value;
}

void CommandWords::add_script(std::string_view script) {
  for (std::string_view line : split(script, '\n')) {
    line = trim(line.substr(0, line.find(" #")));
    if (line.starts_with('#')) continue;
    if (line.ends_with('\\')) line.remove_suffix(1);
    Strings pieces;
    try {
      pieces = shell_split(line);
    } catch (const InvalidInput&) {
      // A quoted text of several lines, such as a list of arguments.
      for (const std::string_view piece : split_words(line)) pieces.emplace_back(piece);
    }
    // As in `[ -n "$BIG" ] && TP=8`.
    const bool guarded = !pieces.empty() && (pieces[0].starts_with('[') || pieces[0] == "test") &&
                         (contains(pieces, "&&") || contains(pieces, "||"));
    if (guarded) add_piece("if");
    for (const std::string& piece : pieces) add_piece(piece);
    if (guarded) add_piece("fi");
  }
}

void CommandWords::add_piece(const std::string& piece) {
  const std::string keyword = piece.substr(0, piece.find(';'));
  if (keyword == "if" || keyword == "case") branches_.emplace_back();
  const std::string expanded = with_variables(piece, env_, substituted_);
  for (const std::string_view word : split_words(expanded)) add_word(std::string(word), 0);
  const bool closes = keyword == "fi" || keyword == "esac";
  if (branches_.empty()) return;
  if (closes || keyword == "else" || keyword == "elif" || piece.ends_with(";;")) end_branch();
  if (closes) branches_.pop_back();
}

void CommandWords::end_branch() {
  for (const std::string& name : std::exchange(branches_.back(), {}))
    env_[name] = fmt::format("${{{}}}", name);
}

void CommandWords::add_word(std::string word, int depth) {
  std::erase_if(word, [](char letter) { return letter == '"' || letter == '\''; });
  while (word.ends_with(';') || word.ends_with(')')) word.pop_back();
  const size_t equals = depth < kMaxNestedAssignments ? word.find('=') : std::string::npos;
  std::string name = word.substr(0, equals);
  const std::string value = equals == std::string::npos ? "" : word.substr(equals + 1);
  if (equals != std::string::npos && !word.starts_with('-')) {
    const std::string assigned = value.starts_with('-') ? "" : value;
    if (std::exchange(env_[name], assigned) != assigned && !branches_.empty())
      branches_.back().push_back(name);
  }
  if (word.starts_with('-')) std::ranges::replace(name, '_', '-');
  words_.push_back(std::move(name));
  conditional_.push_back(!branches_.empty());
  if (!value.empty()) add_word(value.substr(value.starts_with('(') ? 1 : 0), depth + 1);
}

Strings words_of_container(const Doc& container) {
  Strings words;
  for (const char* part : {"command", "args"}) {
    for (const Doc& word : container[part].items()) words.push_back(word.text());
  }
  return words;
}

Environment variables_of_container(const Doc& container, const Doc& pod) {
  Environment env;
  size_t substituted = 0;
  for (const Doc& source : container["envFrom"].items()) env.try_emplace(source["prefix"].text().append("*"));
  for (const Doc& variable : container["env"].items()) {
    const std::string name = variable["name"].text();
    const Doc& source = variable["valueFrom"];
    if (source.is_null()) {
      env[name] = with_variables(variable["value"].text(), env, substituted);
    } else if (const Doc* value = downward_value(pod, source["fieldRef"]["fieldPath"].text())) {
      env[name] = value->text();
    } else {
      env[name] = fmt::format("${{{}}}", name);
    }
  }
  return env;
}

}  // namespace muster
