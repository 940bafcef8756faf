#include "run/engine/credentials.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <deque>

#include "base/text.h"

namespace muster {
namespace {

/// In lower case: `--hf-token`, HF_TOKEN and hfToken all have "hf" and "token". Never empty.
Strings words_of_name(std::string_view name) {
  Strings words(1);
  unsigned char before = 0;
  for (const unsigned char c : name) {
    const bool breaks = std::isalpha(before) == 0 || (std::islower(before) != 0 && std::isupper(c) != 0);
    if (std::isalpha(c) != 0 && breaks && !words.back().empty()) words.emplace_back();
    if (std::isalpha(c) != 0) words.back() += static_cast<char>(std::tolower(c));
    before = c;
  }
  return words;
}

/// What the name of a credential ends in.
constexpr const char* kPasswordEnding =
    "(?:passw(?:or)?d|passphrase|secret|token|credentials?|signature|[_-]pwd|"
    "(?:api|access|account|private|secret|licen[cs]e)[_-]?key)";

/// In each, the one group that takes part in a match is the credential.
Strings credential_patterns() {
  const std::string ending = std::string("(?i:") + kPasswordEnding + ")";
  const std::string value = R"re((?:"([^"\r\n]+)|'([^'\r\n]+)|([^\s"'=][^\s"']*)))re";
  return {
      // A password may hold a slash or an at sign, and the user may itself be the token.
      R"re(://([^\s:/"]*:[^\s"]*|[^\s/"]+)@)re",
      R"re((?:^|[\s="'])[\w.-]+:([^\s@/:"]+)@[\w.-])re",
      R"re(://[^\s"?]*\?([^\s"']+))re",
      R"re(://(?:hooks\.[^\s/]*|[^\s"]*?(?i:webhook)[^\s/]*)/([^\s"']+))re",
      ending + R"re(["']?[ \t]*[=:][ \t]*)re" + value,
      R"re((?:^|\s)--?[\w-]*)re" + ending + R"re([ \t]+)re" + value,
      R"re((?:^|\s)(?:-u|--user)[ =]["']?[^\s:]+:([^\s"']+))re",
      R"re(\b(?:machine|login)[ \t]+\S+[ \t]+password[ \t]+(\S+))re",
      R"re((?i:authorization|cookie)["']?[ \t]*[=:][ \t]*["']?([^\r\n"']+))re",
      R"re(\bBearer[ \t]+([\w.~+/=-]+))re",
      // Hugging Face, GitHub, GitLab, Slack, NGC, OpenAI and its like; AWS; a JSON web token.
      R"re(\b((?:hf_|gh[pousr]_)[A-Za-z0-9]{20,}|(?:github_pat_|glpat-|xox[a-z]-|nvapi-|sk-)[\w-]{20,}))re",
      R"re(\b(A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))re",
  };
}

/// Output need not be UTF-8.
RE2::Options bytewise() { return {RE2::Latin1}; }

/// `found` lies in `text`.
bool is_no_credential(std::string_view found, std::string_view text) {
  static const RE2 figure(R"re((?:\d{1,5}|\d*\.\d+)[,;]?)re", bytewise());
  const std::string_view after = text.substr(found.data() + found.size() - text.data());
  const bool is_number = RE2::FullMatch(found, figure) && !after.starts_with('@');
  return is_number || refers_to_variable(found) || found.starts_with("--") || after.starts_with("@sha256:");
}

}  // namespace

bool names_password(std::string_view name) {
  static const RE2 ending(std::string(kPasswordEnding) + "$|_pass$");
  return RE2::PartialMatch(join(words_of_name(name), "_"), ending);
}

bool names_credential(std::string_view name) {
  static const Strings telling = {"key",    "keys", "pass",    "auth",    "authorization", "jwt",
                                  "cookie", "pat",  "license", "licence", "creds",         "secrets"};
  if (names_path(name)) return false;
  return names_password(name) || std::ranges::any_of(words_of_name(name), [](const std::string& word) {
           return contains(telling, word) || names_password(word);
         });
}

bool names_path(std::string_view name) {
  static const Strings endings = {"file", "path", "dir", "home", "root", "sock"};
  return contains(endings, words_of_name(name).back());
}

bool refers_to_variable(std::string_view value) {
  static const RE2 reference(R"re(\$(?:[({].*|[A-Z_][A-Z0-9_]*\W*))re", bytewise());
  return RE2::FullMatch(value, reference);
}

Secrets find_credentials(std::string_view text) {
  static const RE2 any(join(credential_patterns(), "|"), bytewise());
  static const std::deque<RE2> patterns = [] {
    std::deque<RE2> compiled;
    for (const std::string& pattern : credential_patterns()) compiled.emplace_back(pattern, bytewise());
    return compiled;
  }();
  Secrets secrets;
  // Most text has none, which one pass can tell.
  if (!RE2::PartialMatch(text, any)) return secrets;
  for (const RE2& pattern : patterns) {
    std::vector<re2::StringPiece> groups(pattern.NumberOfCapturingGroups() + 1);
    for (size_t from = 0; pattern.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(),
                                        static_cast<int>(groups.size()));) {
      const auto group =
          std::find_if(groups.begin() + 1, groups.end(), [](auto one) { return !one.empty(); });
      const std::string_view found(group->data(), group->size());
      const auto start = static_cast<size_t>(found.data() - text.data());
      if (!is_no_credential(found, text)) secrets.push_back({start, found.size(), Secret::Kind::kPassword});
      from = start + found.size();
    }
  }
  return secrets;
}

std::string hide(std::string_view text, Secrets secrets) {
  std::erase_if(secrets, [](const Secret& secret) { return secret.size == 0; });
  std::ranges::sort(secrets, {}, &Secret::start);
  std::string shown;
  size_t done = 0;
  for (const Secret& secret : secrets) {
    if (secret.start > done || done == 0)
      shown.append(text.substr(done, secret.start - done)).append(kHidden);
    done = std::max(done, secret.start + secret.size);
  }
  return shown.append(text.substr(done));
}

}  // namespace muster
