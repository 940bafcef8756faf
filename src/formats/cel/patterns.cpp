#include "formats/cel/patterns.h"

#include <re2/re2.h>

#include <map>
#include <memory>

#include "base/encoding.h"
#include "base/text.h"
#include "formats/cel/functions.h"
#include "formats/cel/unicode.h"

namespace muster::cel {
namespace {

constexpr size_t kMostPatternsKept = 16;
constexpr int64_t kPatternMemory = 1 << 20;
/// RE2 may have filled kPatternMemory before it gave up.
constexpr uint64_t kBadPatternCost = 100'000;
/// RE2 expands a class such as \pL into hundreds of ranges as it parses, whatever it then keeps.
constexpr uint64_t kUnicodeClassCost = 1'000;

/// Valid until the next call. The cost is the same whether or not the pattern was kept, so that an
/// expression's result never depends on what ran before it.
const RE2& compiled_pattern(const std::string& pattern, Budget& budget) {
  thread_local std::map<std::string, std::unique_ptr<RE2>> kept;
  budget.spend(2 * pattern.size());
  for (size_t at = 0; at + 1 < pattern.size(); ++at) {
    if (pattern[at] == '\\' && (pattern[at + 1] == 'p' || pattern[at + 1] == 'P'))
      budget.spend(kUnicodeClassCost);
  }
  auto found = kept.find(pattern);
  if (found == kept.end()) {
    if (kept.size() == kMostPatternsKept) kept.clear();
    RE2::Options options(RE2::Quiet);
    options.set_max_mem(kPatternMemory);
    found = kept.emplace(pattern, std::make_unique<RE2>(pattern, options)).first;
  }
  const RE2& regex = *found->second;
  budget.spend(regex.ok() ? 4 * regex.ProgramSize() : kBadPatternCost);
  if (!regex.ok())
    fail("bad regular expression: " + printable(std::string_view(regex.error()).substr(0, 100)));
  return regex;
}

/// At worst, a search runs every instruction on every byte.
void spend_on_search(const RE2& regex, size_t bytes, Budget& budget) {
  budget.spend_on_text(bytes * regex.ProgramSize());
}

Value matches_pattern(const Call& c) {
  const RE2& regex = compiled_pattern(c[1].text(), c.budget);
  spend_on_search(regex, c[0].text().size(), c.budget);
  return RE2::PartialMatch(c[0].text(), regex);
}

Value::List find_matches(const Call& c, uint64_t most) {
  const RE2& regex = compiled_pattern(c[1].text(), c.budget);
  const std::string& text = c[0].text();
  Value::List found;
  const char* last_end = nullptr;
  for (size_t at = 0; at <= text.size() && found.size() < most;) {
    spend_on_search(regex, text.size() - at, c.budget);
    re2::StringPiece match;
    if (!regex.Match(text, at, text.size(), RE2::UNANCHORED, &match, 1)) break;
    // As in Go, an empty match right after another match does not count.
    if (match.end() != last_end) found.emplace_back(repair_utf8({match.data(), match.size()}));
    last_end = match.end();
    at = match.end() - text.data();
    if (match.empty()) at += std::max<size_t>(1, (*Characters(std::string_view(text).substr(at))).size());
  }
  return found;
}

Value find_first(const Call& c) {
  const Value::List found = find_matches(c, 1);
  return found.empty() ? Value("") : found.front();
}

constexpr Overload kPatternFunctions[] = {
    {"matches", "ss", matches_pattern},
    {".matches", "ss", matches_pattern},
    {".find", "ss", find_first},
    {".findAll", "ss", [](const Call& c) -> Value { return find_matches(c, UINT64_MAX); }},
    {".findAll", "ssi", [](const Call& c) -> Value { return find_matches(c, c[2].unsigned_integer()); }},
};

}  // namespace

Overloads pattern_overloads() { return kPatternFunctions; }

bool takes_pattern(std::string_view function) {
  for (const Overload& overload : kPatternFunctions) {
    if (overload.name == function) return true;
  }
  return false;
}

void check_pattern(const std::string& pattern, size_t offset, Budget& budget) {
  try {
    compiled_pattern(pattern, budget);
  } catch (SourceError& failure) {
    failure.offset = offset;
    throw;
  }
}

}  // namespace muster::cel
