#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "run/report/html/parts.h"

namespace muster::html {
namespace {

using topology::Link;

constexpr int kWidth = 1000;
constexpr int kRowHeight = 130;
constexpr int kBoxHeight = 26;

/// The switches at both ends of one cable, beside some of their peers.
class CableDrawing {
 public:
  CableDrawing(const topology::Network& network, const Link& faulty) : faulty_(faulty) {
    constexpr size_t kMostInRow = 8;
    rows_ = {{{faulty.upper.owner}, {faulty.lower.owner}}};
    const auto add = [&](Strings& row, const std::string& name) {
      if (row.size() < kMostInRow && !contains(row, name)) row.push_back(name);
    };
    for (const Link& link : network.links) {
      if (link.lower.owner == faulty.lower.owner) add(rows_[0], link.upper.owner);
      if (link.upper.owner == faulty.upper.owner) add(rows_[1], link.lower.owner);
    }
    for (Strings& row : rows_) std::ranges::sort(row, natural_less);
    for (const Link& link : network.links) {
      if (contains(rows_[0], link.upper.owner) && contains(rows_[1], link.lower.owner))
        between_[{link.upper.owner, link.lower.owner}].push_back(&link);
    }
  }

  void draw(Element parent, const Finding& finding) const {
    const Element figure = parent.add("figure").set("class", "cable");
    figure.add("figcaption", fmt::format("× {} to {}", faulty_.lower.label(), faulty_.upper.label()));
    const Element svg = figure.add("svg")
                            .set("viewBox", fmt::format("0 0 {} {}", kWidth, kRowHeight + kBoxHeight + 2))
                            .set("role", "img");
    svg.add("title", finding.message);
    // The faulty one lies on top.
    for (const bool is_faulty : {false, true}) {
      for (const auto& [ends, links] : between_) {
        for (size_t i = 0; i < links.size(); ++i) {
          if ((links[i] == &faulty_) != is_faulty) continue;
          const double shift = (static_cast<double>(i) + 0.5) / static_cast<double>(links.size()) * 24 - 12;
          const Element line = svg.add("path").set("class", is_faulty ? "faulty" : "sound");
          line.set("d", fmt::format("M{:.0f} {}L{:.0f} {}", middle_of(0, ends.first) + shift, kBoxHeight,
                                    middle_of(1, ends.second) + shift, kRowHeight));
          line.add("title", links[i]->lower.label() + " to " + links[i]->upper.label());
        }
      }
    }
    for (const int row : {0, 1}) {
      for (const std::string& name : rows_[row]) draw_box(svg, row, name);
    }
  }

 private:
  double middle_of(int row, const std::string& name) const {
    return (static_cast<double>(std::ranges::find(rows_[row], name) - rows_[row].begin()) + 0.5) * kWidth /
           static_cast<double>(rows_[row].size());
  }

  void draw_box(Element svg, int row, const std::string& name) const {
    constexpr int kBoxWidth = 116;
    constexpr size_t kLettersInBox = 16;
    const bool is_end = name == (row == 0 ? faulty_.upper : faulty_.lower).owner;
    const double x = middle_of(row, name);
    svg.add("rect")
        .set("class", is_end ? "faulty" : "sound")
        .set("x", fmt::format("{:.0f}", x - kBoxWidth / 2.0))
        .set("y", std::to_string(row * kRowHeight + 1))
        .set("width", std::to_string(kBoxWidth))
        .set("height", std::to_string(kBoxHeight));
    const Element text = svg.add("text", name)
                             .set("x", fmt::format("{:.0f}", x))
                             .set("y", std::to_string(row * kRowHeight + 18));
    if (name.size() > kLettersInBox)
      text.set("textLength", std::to_string(kBoxWidth - 6)).set("lengthAdjust", "spacingAndGlyphs");
  }

  const Link& faulty_;
  /// The upper switches, and the lower ones or the hosts.
  std::array<Strings, 2> rows_;
  std::map<std::pair<std::string, std::string>, std::vector<const Link*>> between_;
};

}  // namespace

void add_cables(Element parent, const Report& report) {
  constexpr int kMostDrawings = 12;
  const std::vector<Link>& links = report.run.cluster.network.links;
  std::set<const Link*> drawn;
  for (const WorkflowVerdict& workflow : report.verdict.workflows) {
    for (const Finding& finding : workflow.conclusion.findings) {
      if (!finding.peer || finding.reason == Reason::kMiscabled || drawn.size() == kMostDrawings) continue;
      const auto link = std::ranges::find_if(links, [&](const Link& one) {
        return finding.peer->starts_with(one.upper.owner) && one.upper.label() == finding.peer;
      });
      if (link != links.end() && drawn.insert(&*link).second)
        CableDrawing(report.run.cluster.network, *link).draw(parent, finding);
    }
  }
}

}  // namespace muster::html
