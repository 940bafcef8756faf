#include "cluster/inventory.h"

#include <fmt/core.h>

#include "base/error.h"
#include "cluster/host_file.h"
#include "cluster/kubernetes_nodes.h"
#include "cluster/labels.h"
#include "doc/parse.h"

namespace muster {
namespace {

enum class InventoryFormat { kDocuments, kKubectlTable, kHostFile };

InventoryFormat recognise_inventory(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = trim(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    if (line.empty() || line.starts_with('#')) continue;
    const std::string_view first = line.substr(0, line.find_first_of(" \t"));
    if (first.starts_with('{') || first.starts_with('[') || first == "---" || first == "-" ||
        first.ends_with(':')) {
      return InventoryFormat::kDocuments;
    }
    return is_kubectl_table(line) ? InventoryFormat::kKubectlTable : InventoryFormat::kHostFile;
  }
  return InventoryFormat::kHostFile;
}

std::vector<Node> read_nodes(std::string_view text, std::string_view source) {
  switch (recognise_inventory(text)) {
    case InventoryFormat::kDocuments:
      return read_kubernetes_nodes(parse_documents(text, source), source);
    case InventoryFormat::kKubectlTable:
      return read_kubectl_table(text, source);
    case InventoryFormat::kHostFile:
      break;
  }
  return read_host_file(text, source);
}

}  // namespace

Cluster read_inventory(std::string_view text, std::string_view source) {
  std::vector<Node> nodes = read_nodes(text, source);
  if (nodes.empty()) throw InvalidInput(fmt::format("{} lists no node", source));
  for (Node& node : nodes) interpret_labels(node);
  try {
    return Cluster(std::move(nodes));
  } catch (const InvalidInput& error) {
    throw InvalidInput(fmt::format("{}: {}", source, error.what()));
  }
}

}  // namespace muster
