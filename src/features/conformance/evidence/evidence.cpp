#include "features/conformance/evidence/evidence.h"

#include <fmt/core.h>

#include "base/version.h"
#include "formats/doc/fields.h"
#include "formats/doc/write.h"

namespace muster::conformance {

std::string_view verdict_word(const std::optional<Outcome>& outcome) {
  if (!outcome) return "NOT RUN";
  return outcome == Outcome::kPassed ? "PASS" : outcome == Outcome::kFailed ? "FAIL" : "COULD NOT TEST";
}

Strings evidence_lines(const Phase& phase) {
  Strings lines = phase.log;
  for (const MemberState& member : phase.members) {
    lines.push_back(printable(fmt::format("member {}: {}, {}{}", member.name, member.state,
                                          member.node.empty() ? "not bound" : "on " + member.node,
                                          member.note.empty() ? "" : "; " + member.note)));
  }
  for (const Artifact& artifact : phase.artifacts) {
    lines.push_back(
        printable(artifact.label + (artifact.command.empty() ? ":" : " (" + artifact.command + "):")));
    for (const std::string_view line : split(trim(artifact.text), '\n'))
      lines.push_back("  " + printable(line));
  }
  return lines;
}

Doc as_json(const CheckRecord& record) {
  const Ruling ruling = ruling_of(record);
  Doc phases = Doc::array();
  for (const Phase& phase : record.phases) {
    Doc artifacts = Doc::array();
    for (const Artifact& artifact : phase.artifacts)
      artifacts.push(
          Doc::object({{"label", artifact.label}, {"command", artifact.command}, {"text", artifact.text}}));
    phases.push(Doc::object({{"name", name_of(phase.stage)},
                             {"result", phase.outcome ? name_of(*phase.outcome) : "not-run"},
                             {"reason", name_of(phase.reason)},
                             {"message", phase.message},
                             {"durationMs", phase.took.count()},
                             {"members", to_doc(phase.members)},
                             {"artifacts", std::move(artifacts)}}));
  }
  return Doc::object({{"result", name_of(ruling.outcome)},
                      {"reason", name_of(ruling.reason)},
                      {"summary", ruling.message},
                      {"findings", to_doc(ruling.conclusion.findings)},
                      {"warnings", to_doc(ruling.conclusion.warnings)},
                      {"backend", record.backend},
                      {"scheduler", record.scheduler},
                      {"musterVersion", version()},
                      {"started", format_time(record.started)},
                      {"durationMs", (record.ended - record.started).count()},
                      {"windowMs", record.window.count()},
                      {"environment", record.environment},
                      {"sizing", record.sizing},
                      {"phases", std::move(phases)}});
}

std::map<std::string, std::string> evidence_files(const CheckRecord& record) {
  return {{"gang-scheduling.md", as_markdown(record)},
          {"e2e.log", as_e2e_log(record)},
          {"ctrf.json", to_pretty_json(as_ctrf(record))},
          {"junit.xml", as_junit(record)},
          {"result.json", to_pretty_json(as_json(record))}};
}

}  // namespace muster::conformance
