#include "run/convictions/drain_reason.h"

#include <fmt/core.h>

#include <algorithm>

#include "clients/slurm/nodes.h"

namespace muster {
namespace {

constexpr std::string_view kAcrossNodes = " across nodes";
constexpr std::string_view kRunLead = " (run ";

std::string retest_hint(const std::string& node) { return "; muster retest " + node; }

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

/// Takes " (run ID)" off the end. Empty if that is not there.
std::string take_run(std::string_view& text) {
  const size_t start = text.rfind(kRunLead);
  if (start == std::string_view::npos || !text.ends_with(')') || split_words(text.substr(start)).size() != 2)
    return "";
  std::string run(text.substr(start + kRunLead.size()));
  run.pop_back();
  text = text.substr(0, start);
  return run;
}

}  // namespace

std::optional<DrainReason> parse_drain_reason(const std::string& node, std::string_view text) {
  if (!text.starts_with(slurm::kDrainMark)) return std::nullopt;
  text.remove_prefix(slurm::kDrainMark.size());
  DrainReason reason;
  if (!take_suffix(text, retest_hint(node))) {
    reason.last_run = take_run(text);
    if (reason.last_run.empty()) return std::nullopt;
  }
  for (std::string_view part : split(text, ',')) {
    Conviction charge{.name = node, .run = take_run(part), .backend = "slurm"};
    charge.across_nodes = take_suffix(part, kAcrossNodes);
    const size_t colon = part.rfind(':');
    const auto known =
        colon == std::string_view::npos ? std::nullopt : enum_from<Reason>(trim(part.substr(colon + 1)));
    if (!known) return std::nullopt;
    charge.category = trim(part.substr(0, colon));
    charge.reason = *known;
    reason.charges.push_back(std::move(charge));
  }
  return reason;
}

std::string format_drain_reason(const DrainReason& reason) {
  const auto run_note = [](const std::string& run) {
    return run.empty() ? "" : fmt::format("{}{})", kRunLead, run);
  };
  Strings parts;
  for (const Conviction& charge : reason.charges) {
    parts.push_back(fmt::format("{}: {}{}{}", charge.category, name_of(charge.reason),
                                charge.across_nodes ? kAcrossNodes : "", run_note(charge.run)));
  }
  const bool all_old = std::ranges::all_of(reason.charges, &std::string::empty, &Conviction::run);
  return fmt::format(
      "{}{}{}", slurm::kDrainMark, join(parts, ", "),
      all_old && !reason.last_run.empty() ? run_note(reason.last_run) : retest_hint(reason.charges[0].name));
}

}  // namespace muster
