#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/doc/doc.h"
#include "model/catalog/fabric.h"
#include "model/catalog/files.h"
#include "model/catalog/overrides.h"
#include "model/catalog/published.h"

namespace muster {

/// How nodes with a GPU architecture are usually built.
struct GpuArchitecture {
  /// 0 for an architecture that the catalog does not know.
  int gpus_per_node = 0;
  int nics_per_node = 0;
  bool multi_node_nvlink = false;

  static void fields(auto& self, auto&& field) {
    field("gpusPerNode", self.gpus_per_node);
    field("nicsPerNode", self.nics_per_node);
    field("multiNodeNvlink", self.multi_node_nvlink);
  }
};

/// The categories that muster can run, and the platform facts that shape them. All of it is data.
class Catalog {
 public:
  /// The built-in catalog, with each of `folders` laid over it. Throws InvalidInput naming file and line.
  static Catalog load(const Strings& folders = {});
  /// Lays `files` over the catalog. `folder` is what messages call their place.
  void add(const CatalogFiles& files, const std::string& folder);

  /// Every domain/variant, sorted.
  Strings categories() const;
  /// The entry, merged over those that it extends. Throws InvalidInput, led by `origin`, with the nearest
  /// name.
  Doc definition(const std::string& category, const std::string& origin) const;
  /// Applies the catalog-wide overrides, then the entry's own, then those of users' folders, and returns
  /// the names of those that applied.
  Strings specialise(Doc& definition, const OverrideContext& context) const;
  /// The overrides that can apply to the entry on some nodes, in their order, each with its `source`.
  Doc overrides_of(const Doc& definition) const;
  /// The published figures for the entry's collective, and for its metrics of single GPUs, on such nodes.
  std::vector<PublishedFigure> published(const Doc& definition, const OverrideContext& context,
                                         const std::string& gpu_model, int gpus_per_node) const;
  /// Those of users' folders come first.
  const std::vector<FabricRule>& fabric_rules() const { return fabric_rules_; }

  Strings architectures() const;
  GpuArchitecture architecture(const std::string& name) const;
  /// A file under scripts/. Throws InvalidInput.
  const std::string& script(const std::string& name) const;

 private:
  void add_document(const Doc& document, const std::string& source, bool builtin);
  Doc with_ancestors(const std::string& name, int depth) const;

  std::map<std::string, Doc> entries_;
  std::map<std::string, std::string> scripts_;
  Doc builtin_overrides_;
  Doc user_overrides_;
  Doc architectures_;
  Doc published_;
  std::vector<FabricRule> fabric_rules_;
};

/// Whether a category acts on a workload option.
bool accepts_option(const Doc& definition, std::string_view option);

}  // namespace muster
