#include "engine/secrets.h"

#include <algorithm>

namespace muster {
namespace {

/// A shorter value, or a plain number, would also stand in figures and names.
bool is_distinctive(std::string_view value) {
  constexpr size_t kShortest = 8;
  return value.size() >= kShortest && !parse_double(value);
}

/// Of scheme://user:password@host, the password; or the user, which is then a token.
std::string_view credential_in(std::string_view value) {
  const size_t scheme = value.find("://");
  if (scheme == std::string_view::npos) return {};
  std::string_view authority = value.substr(scheme + 3);
  authority = authority.substr(0, authority.find('/'));
  const size_t at = authority.rfind('@');
  if (at == std::string_view::npos) return {};
  authority = authority.substr(0, at);
  return authority.substr(authority.find(':') + 1);
}

}  // namespace

bool names_secret(std::string_view variable) {
  const std::string name = to_lower(variable);
  const std::vector<std::string_view> words = split(name, '_');
  if (contains(Strings{"file", "path", "dir", "sock", "url"}, words.back())) return false;
  return std::ranges::any_of(words, [](std::string_view word) {
    const Strings endings = {"token", "secret", "password", "passwd", "passphrase", "apikey", "credentials"};
    return contains(Strings{"key", "pass", "auth", "credential", "jwt", "cookie", "pat"}, word) ||
           std::ranges::any_of(endings, [&](const std::string& ending) { return word.ends_with(ending); });
  });
}

std::string without_credential(std::string value) {
  const std::string_view credential = credential_in(value);
  if (!credential.empty()) value.replace(credential.data() - value.data(), credential.size(), kHidden);
  return value;
}

Concealer::Concealer(const Run& run) {
  for (const auto& [name, value] : own_environment()) learn(name, value);
  for (const Workflow& workflow : run.workflows) {
    for (const Cohort& cohort : workflow.spec.cohorts) {
      const Command command = make_command(cohort.workload, {});
      for (const auto& [name, value] : command.env) learn(name, value);
      for (const auto& [name, value] : cohort.options.members()) learn("", value.text());
    }
  }
  std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

void Concealer::learn(std::string_view name, std::string_view value) {
  // Line by line, since a launcher may put a prefix before each.
  for (const std::string_view line : split(names_secret(name) ? value : credential_in(value), '\n')) {
    if (is_distinctive(trim(line)) && !contains(secrets_, trim(line))) secrets_.emplace_back(trim(line));
  }
}

std::string Concealer::conceal(std::string text) const {
  for (const std::string& secret : secrets_) {
    for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + kHidden.size()))
      text.replace(at, secret.size(), kHidden);
  }
  return text;
}

size_t Concealer::unfinished_length(std::string_view text) const {
  text.remove_prefix(text.rfind('\n') + 1);
  for (size_t length = std::min(text.size(), secrets_[0].size() - 1); length > 0; --length) {
    const std::string_view end = text.substr(text.size() - length);
    if (std::ranges::any_of(secrets_, [&](const std::string& secret) { return secret.starts_with(end); }))
      return length;
  }
  return 0;
}

void Concealer::screen(std::vector<Event>& events) {
  if (secrets_.empty()) return;
  std::vector<Event> screened;
  screened.reserve(events.size());
  for (Event& event : events) {
    if (auto* output = std::get_if<JobOutput>(&event)) {
      std::string& held = held_[output->job];
      output->text = conceal(held.empty() ? std::move(output->text) : held + output->text);
      const size_t kept = output->text.size() - unfinished_length(output->text);
      held = output->text.substr(kept);
      output->text.resize(kept);
    } else if (auto* ended = std::get_if<JobEnded>(&event)) {
      ended->end.message = conceal(std::move(ended->end.message));
      if (auto held = held_.extract(ended->job); held && !held.mapped().empty())
        screened.emplace_back(JobOutput{ended->job, std::move(held.mapped())});
    } else if (auto* lost = std::get_if<NodeLost>(&event)) {
      lost->message = conceal(std::move(lost->message));
    }
    screened.push_back(std::move(event));
  }
  events = std::move(screened);
}

}  // namespace muster
