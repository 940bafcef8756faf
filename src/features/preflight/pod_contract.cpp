#include "features/preflight/pod_contract.h"

#include "base/encoding.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"

namespace muster::preflight {
namespace {

/// Drops the later half of a long list, or else its last item. False if it may lose no more.
template <class Item>
bool thin_out(std::vector<Item>& items, size_t keep, int& omitted) {
  if (items.size() <= keep) return false;
  const size_t left = items.size() > 16 ? items.size() / 2 : items.size() - 1;
  omitted += static_cast<int>(items.size() - left);
  items.resize(left);
  return true;
}

}  // namespace

std::string write_summary(PreflightSummary summary) {
  shorten(summary.message, 400);
  for (Finding& finding : summary.findings) {
    shorten(finding.message, 240);
    if (finding.jobs.size() > 4) finding.jobs.resize(4);
    if (finding.indistinguishable && finding.indistinguishable->size() > 4)
      finding.indistinguishable->resize(4);
    finding.reproduce.reset();
  }
  for (Untested& node : summary.untested) shorten(node.message, 120);
  for (std::string& warning : summary.warnings) shorten(warning, 240);

  while (true) {
    std::string text = to_json(to_doc(summary));
    if (text.size() <= kMaxSummaryBytes) return text;
    int& omitted = summary.omitted;
    if (thin_out(summary.warnings, 1, omitted) || thin_out(summary.untested, 2, omitted) ||
        thin_out(summary.findings, 1, omitted) || thin_out(summary.warnings, 0, omitted) ||
        thin_out(summary.untested, 0, omitted) || thin_out(summary.findings, 0, omitted))
      continue;
    // Escapes can make a text six times as long.
    for (std::string* rest : {&summary.message, &summary.gang, &summary.attempt}) shorten(*rest, 80);
  }
}

std::optional<PreflightSummary> read_summary(std::string_view text) {
  try {
    const Doc doc = parse_json(text, "the termination message");
    if (!doc["result"].is_string()) return std::nullopt;
    return from_doc<PreflightSummary>(doc);
  } catch (const InvalidInput&) {
    return std::nullopt;
  }
}

}  // namespace muster::preflight
