#include "run/engine/redactor.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "logs/metrics.h"

namespace muster {
namespace {

/// A shorter value may stand within other words by chance.
constexpr size_t kDistinctiveLength = 8;

constexpr size_t kShortestSecret = sizeof(uint32_t);

/// Fibonacci hashing of the first kShortestSecret bytes.
uint16_t start_hash(const char* text) {
  uint32_t start = 0;
  std::memcpy(&start, text, sizeof(start));
  return static_cast<uint16_t>((start * 2654435769U) >> 16);
}

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Whether output that has `value` most likely has it from the secret.
bool is_telling(std::string_view value, Secret::Kind kind) {
  static const RE2 ordinary_word("[A-Za-z][a-z]{0,14}");
  static const RE2 short_password("(?i)[0-9.]{0,5}|true|false|none|null");
  if (kind == Secret::Kind::kPassword)
    return value.size() >= kShortestSecret && !RE2::FullMatch(value, short_password);
  return value.size() >= kDistinctiveLength && !parse_double(value) && !RE2::FullMatch(value, ordinary_word);
}

/// The parts that could be keys. No more is sought of a config file, which may be a program that a traceback
/// quotes.
std::vector<std::string_view> random_words_in(std::string_view text) {
  static const RE2 word("([A-Za-z0-9+/_-]{12,})", RE2::Latin1);
  static const RE2 mixed("[0-9][A-Za-z]|[A-Za-z][0-9]");
  std::vector<std::string_view> words;
  re2::StringPiece rest(text);
  for (re2::StringPiece found; RE2::FindAndConsume(&rest, word, &found);) {
    if (RE2::PartialMatch(found, mixed)) words.emplace_back(found.data(), found.size());
  }
  return words;
}

/// Reports show these anyway, and a log would be of little use without them.
bool is_part_of_a_name(std::string_view value, const Run& run) {
  return std::ranges::any_of(kMetrics, [&](const Metric& metric) { return contains(metric.name, value); }) ||
         std::ranges::any_of(run.cluster.nodes(),
                             [&](const Node& node) { return contains(node.name, value); });
}

}  // namespace

Redactor::Redactor(const Run& run) {
  const auto learn_all = [this](const std::string& text, const Secrets& secrets) {
    for (const Secret& secret : secrets)
      learn(std::string_view(text).substr(secret.start, secret.size), secret.kind);
  };
  // Jobs may inherit this process's variables. Most are the shell's own, such as USER, and no secret.
  for (const auto& [name, value] : own_environment()) {
    learn_variable(run, name, value, false);
    learn_all(value, find_credentials(value));
    if (names_credential(name) && !is_harmless_variable(name))
      learn(value, names_password(name) ? Secret::Kind::kPassword : Secret::Kind::kValue);
  }
  Doc backend = Doc::object();
  for (const char* key : {"launcher", "ssh", "slurm"}) backend.add(key, run.header.backend_config[key]);
  visit_secrets(backend, learn_all);
  for (const Workflow& workflow : run.workflows) {
    for (const Cohort& cohort : workflow.spec.cohorts) {
      Command command = make_command(cohort.workload, {});
      for (const auto& [name, value] : command.env) learn_variable(run, name, value, true);
      visit_secrets(command, learn_all);
      for (Doc settings : {cohort.options, cohort.workload.pod}) visit_secrets(settings, learn_all);
      for (const Doc& variable : cohort.workload.pod["env"].items())
        learn_variable(run, variable["name"].text(), "", true);
    }
  }
  std::erase_if(known_, [&](const std::string& value) { return is_part_of_a_name(value, run); });
  for (const std::string& value : known_) starts_.set(start_hash(value.data()));
}

void Redactor::learn(std::string_view text, Secret::Kind kind) {
  if (kind == Secret::Kind::kPath) return;
  for (const std::string_view word : random_words_in(text)) known_.emplace(word);
  if (kind == Secret::Kind::kFile) return;
  // Line by line, since a launcher may put a prefix before each.
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view value = trim(line);
    if (is_telling(value, kind)) known_.emplace(value);
    // Of `user:password` or `Bearer token`, a program may print the last part alone.
    const std::string_view last = value.substr(value.find_first_of(": =") + 1);
    if (kind == Secret::Kind::kPassword && is_telling(last, Secret::Kind::kValue)) known_.emplace(last);
  }
}

void Redactor::learn_variable(const Run& run, const std::string& name, const std::string& value,
                              bool is_given) {
  const bool is_plain =
      (parse_double(value) && !names_credential(name)) || run.cluster.find(value) != nullptr;
  if (is_harmless_variable(name) || is_plain) return;
  Variable& variable = variables_[name];
  variable.is_given |= is_given;
  if (!value.empty()) variable.values.insert(value.substr(0, value.find('\n')));
}

void Redactor::find_known(std::string_view text, Secrets& secrets) const {
  for (size_t at = 0; !known_.empty() && at + kShortestSecret <= text.size(); ++at) {
    if (!starts_[start_hash(&text[at])]) continue;
    const std::string_view start = text.substr(at, kShortestSecret);
    for (auto value = known_.lower_bound(start); value != known_.end() && value->starts_with(start);
         ++value) {
      if (!text.substr(at).starts_with(*value)) continue;
      const size_t end = at + value->size();
      const bool within_word =
          (at > 0 && is_word_character(text[at - 1])) || (end < text.size() && is_word_character(text[end]));
      if (value->size() >= kDistinctiveLength || !within_word) secrets.push_back({at, value->size()});
    }
  }
}

/// As `env` and `set -x` print them. There even a short or an ordinary value is known for what it is.
void Redactor::find_listed_variables(std::string_view text, Secrets& secrets) const {
  for (size_t equals = text.find('='); equals != text.npos; equals = text.find('=', equals + 1)) {
    size_t name = equals;
    while (name > 0 && is_word_character(text[name - 1])) --name;
    const auto variable = variables_.find(text.substr(name, equals - name));
    if (variable == variables_.end()) continue;
    const bool quoted = text.substr(equals).starts_with("=\"") || text.substr(equals).starts_with("='");
    const size_t start = equals + (quoted ? 2 : 1);
    const std::string_view rest = text.substr(start);
    size_t size = 0;
    for (const std::string& value : variable->second.values) {
      if (rest.starts_with(value)) size = value.size();
    }
    if (size == 0 && variable->second.is_given) size = std::min(rest.size(), rest.find_first_of("\r\n"));
    secrets.push_back({start, size});
    equals = start + size - 1;
  }
}

Secrets Redactor::secrets_in(std::string_view output) const {
  Secrets secrets = find_credentials(output);
  find_known(output, secrets);
  find_listed_variables(output, secrets);
  return secrets;
}

std::string Redactor::redact(std::string_view text) const { return hide(text, secrets_in(text)); }

std::string Redactor::redact_excerpt(std::string_view text) const {
  Secrets secrets = secrets_in(text);
  const std::string_view kept = text.substr(0, text.size() - (text.ends_with("...") ? 3 : 0));
  for (const std::string_view value : known_) {
    for (size_t length = std::min(value.size(), kept.size()); length >= kDistinctiveLength; --length) {
      if (kept.ends_with(value.substr(0, length))) secrets.push_back({kept.size() - length, length});
    }
  }
  return hide(text, std::move(secrets));
}

size_t Redactor::settled_length(std::string_view line) const {
  // Room for a credential that is known only by its shape, and for the words that give it away.
  constexpr size_t kLongestShape = 4096;
  constexpr size_t kLongestLead = 256;
  size_t margin = kLongestShape;
  for (const std::string& value : known_) margin = std::max(margin, value.size());
  size_t length = line.size() - std::min(line.size(), margin);
  Secrets secrets = secrets_in(line);
  std::ranges::sort(secrets, std::greater(), &Secret::start);
  for (const Secret& secret : secrets) {
    const size_t lead = secret.start - std::min(secret.start, kLongestLead);
    if (lead < length && length < secret.start + secret.size) length = lead;
  }
  return length;
}

}  // namespace muster
