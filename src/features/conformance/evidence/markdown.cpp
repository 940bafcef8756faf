#include "formats/markup/markdown.h"

#include <fmt/core.h>

#include "base/version.h"
#include "features/conformance/evidence/evidence.h"

namespace muster::conformance {
namespace {

using markup::fenced;
using markup::literal;
using markup::markdown_table;

std::string section(const Phase& phase) {
  std::string text =
      fmt::format("\n## Phase: {}\n\n**{}**{}\n", name_of(phase.stage), verdict_word(phase.outcome),
                  phase.outcome ? ": " + literal(phase.message) : "");
  std::vector<Strings> members = {{"Member", "Node", "State", "Note"}};
  for (const MemberState& member : phase.members)
    members.push_back(
        {member.name, member.node.empty() ? "not bound" : member.node, member.state, member.note});
  if (members.size() > 1) text += "\n" + markdown_table(members);
  for (const Artifact& artifact : phase.artifacts) {
    text +=
        fmt::format("\n### {}\n\n{}", literal(artifact.label),
                    fenced((artifact.command.empty() ? "" : "$ " + artifact.command + "\n") + artifact.text));
  }
  return text;
}

}  // namespace

std::string as_markdown(const CheckRecord& record) {
  const Ruling ruling = ruling_of(record);
  std::vector<Strings> facts = {{"Fact", "Value"},
                                {"started", format_time(record.started)},
                                {"tool", fmt::format("muster {}", version())},
                                {"backend", record.backend},
                                {"scheduler", record.scheduler},
                                {"window", format_duration(record.window)}};
  for (const auto& [name, value] : record.environment.members()) facts.push_back({name, value.text()});
  std::vector<Strings> phases = {{"Phase", "Verdict", "Seconds"}};
  for (const Phase& phase : record.phases) {
    phases.push_back({std::string(name_of(phase.stage)), std::string(verdict_word(phase.outcome)),
                      fmt::format("{:.1f}", to_seconds(phase.took))});
  }
  std::string page = fmt::format(
      "# Gang scheduling\n\nRequirement: `gang_scheduling`\n\n**Result: {}**. {}\n\n{}\n{}",
      verdict_word(ruling.outcome), literal(ruling.message), markdown_table(phases), markdown_table(facts));
  if (!ruling.conclusion.findings.empty()) page += "\n## Findings\n\n";
  for (const Finding& finding : ruling.conclusion.findings)
    page +=
        fmt::format("- {} {}: {}\n", name_of(finding.kind), literal(finding.name), literal(finding.message));
  if (!ruling.conclusion.warnings.empty()) page += "\n## Warnings\n\n";
  for (const std::string& warning : ruling.conclusion.warnings) page += "- " + literal(warning) + "\n";
  for (const Phase& phase : record.phases) page += section(phase);
  return page;
}

}  // namespace muster::conformance
