#include "cli/topology_text.h"

#include <fmt/core.h>

#include "base/hostlist.h"
#include "formats/markup/text_page.h"
#include "model/cluster/topology/outline.h"

namespace muster::cli {
namespace {

using topology::Branch;

size_t nodes_below(const Branch& branch) {
  size_t count = branch.nodes.size();
  for (const Branch& child : branch.children) count += nodes_below(child);
  return count;
}

/// `lead` starts the branch's own line, and `indent` the lines below it.
void draw_branch(const Branch& branch, const std::map<std::string, Strings>& groups, const std::string& lead,
                 const std::string& indent, TextPage& page) {
  const auto group = groups.find(branch.name);
  const std::string members = group == groups.end() ? "" : ", on " + compress_hostlist(group->second);
  const std::string title =
      fmt::format("{}{} ({}{})", lead, branch.name, count_of(nodes_below(branch), "node"), members);
  if (branch.children.empty()) return page.line(0, title + "  " + compress_hostlist(branch.nodes));
  page.line(0, title);
  if (!branch.nodes.empty()) page.line(0, indent + "├─ " + compress_hostlist(branch.nodes));
  for (const Branch& child : branch.children) {
    const bool last = &child == &branch.children.back();
    draw_branch(child, groups, indent + (last ? "└─ " : "├─ "), indent + (last ? "   " : "│  "), page);
  }
}

}  // namespace

std::string topology_as_text(const topology::Graph& graph, bool colour) {
  TextPage page(colour);
  const std::vector<topology::Clique> cliques = topology::cliques_of(graph.cluster);
  Strings counts = {count_of(graph.cluster.nodes().size(), "node")};
  if (!graph.gpus.empty()) counts.push_back(count_of(graph.gpus.size(), "GPU"));
  if (!cliques.empty()) counts.push_back(count_of(cliques.size(), "clique"));
  if (!graph.switches.empty())
    counts.push_back(
        fmt::format("{} switch{}", graph.switches.size(), graph.switches.size() == 1 ? "" : "es"));
  if (!graph.links.empty()) counts.push_back(count_of(graph.links.size(), "link"));
  page.line(0, join(counts, ", "), TextPage::Style::kBold);

  const Branch top = topology::tree_of(graph.cluster, false);
  const std::map<std::string, Strings> groups = topology::switch_groups(graph);
  if (!top.children.empty()) page.heading("Switches");
  for (const Branch& branch : top.children) draw_branch(branch, groups, "  ", "  ", page);
  if (!top.nodes.empty() && (!top.children.empty() || cliques.empty()))
    page.line(2, "under no known switch: " + compress_hostlist(top.nodes));
  if (cliques.empty()) return page.take();

  page.heading("Cliques");
  std::vector<Strings> rows;
  rows.reserve(cliques.size() + 1);
  for (const topology::Clique& clique : cliques)
    rows.push_back({clique.name, count_of(clique.nodes.size(), "node"), compress_hostlist(clique.nodes)});
  Strings outside;
  for (const Node& node : graph.cluster.nodes()) {
    if (node.clique.empty()) outside.push_back(node.name);
  }
  if (!outside.empty())
    rows.push_back({"in none", count_of(outside.size(), "node"), compress_hostlist(outside)});
  page.table(2, rows);
  return page.take();
}

std::string review_as_text(const topology::GraphReview& review, bool colour) {
  TextPage page(colour);
  if (!review.flaws.empty()) page.heading("Findings");
  for (const topology::Flaw& flaw : review.flaws)
    page.line(2, fmt::format("{} ({}): {}", flaw.name, flaw.reason, flaw.message), TextPage::Style::kBad);
  if (!review.warnings.empty()) page.heading("Warnings");
  for (const std::string& warning : review.warnings) page.line(2, warning, TextPage::Style::kDoubtful);
  const std::string text = page.take();
  return text.empty() ? text : "\n" + text;
}

}  // namespace muster::cli
