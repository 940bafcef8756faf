#include "model/catalog/catalog.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "formats/doc/fields.h"
#include "formats/doc/merge.h"
#include "formats/doc/parse.h"
#include "logs/metrics.h"
#include "model/catalog/schemas.h"

namespace muster {
namespace {

constexpr const char* kBuiltinFolder = "(built in)";

/// Like merge_into, except that lists of overrides add up.
void lay_over(Doc& entry, const Doc& layer) {
  Doc overrides = entry["overrides"];
  for (const Doc& override : layer["overrides"].items()) overrides.push(override);
  merge_into(entry, layer);
  if (!overrides.is_null()) entry.set("overrides", std::move(overrides));
}

/// A document's overrides, each with its place and with the condition that the whole document has.
Doc placed_overrides(const Doc& document, const std::string& source) {
  Doc overrides = Doc::array();
  for (const Doc& override : document["overrides"].items()) {
    Doc& placed = overrides.push(override);
    placed.set("source", place(source, override.line()));
    if (document.has("when")) placed.set("fileWhen", document["when"]);
  }
  return overrides;
}

}  // namespace

Catalog Catalog::load(const Strings& folders) {
  Catalog catalog;
  catalog.add(builtin_catalog_files(), kBuiltinFolder);
  for (const std::string& folder : folders) catalog.add(read_catalog_folder(folder), folder);
  return catalog;
}

void Catalog::add(const CatalogFiles& files, const std::string& folder) {
  for (const auto& [name, content] : files) {
    if (name.starts_with("scripts/")) {
      scripts_[name.substr(name.find('/') + 1)] = content;
    } else if (name.ends_with(".yaml") || name.ends_with(".yml")) {
      const std::string source = fmt::format("{}/{}", folder, name);
      for (const Doc& document : parse_documents(content, source))
        add_document(document, source, folder == kBuiltinFolder);
    }
  }
}

void Catalog::add_document(const Doc& document, const std::string& source, bool builtin) {
  const std::string kind = document["kind"].text();
  if (kind == "Category") {
    validate(document, category_schema(), source);
    // Each layer is kept, so that its nulls can also remove what the entry inherits.
    Doc layer = document;
    layer.set("source", place(source, document.line()));
    if (layer["overrides"].is_array()) layer.set("overrides", placed_overrides(document, source));
    if (layer.has("script")) layer.set("scriptSource", place(source, layer["script"].line()));
    entries_[document["name"].text()].push(std::move(layer));
  } else if (kind == "Overrides") {
    validate(document, overrides_schema(), source);
    const Doc overrides = placed_overrides(document, source);
    for (const Doc& override : overrides.items())
      (builtin ? builtin_overrides_ : user_overrides_).push(override);
  } else if (kind == "Fabrics") {
    validate(document, fabrics_schema(), source);
    const auto rules = from_doc<std::vector<FabricRule>>(document["fabrics"]);
    fabric_rules_.insert(fabric_rules_.begin(), rules.begin(), rules.end());
  } else if (kind == "Published") {
    validate(document, published_schema(), source);
    for (const Doc& figure : document["figures"].items()) {
      for (const auto& [key, value] : figure.members()) {
        if (find_metric(key) == nullptr) continue;
        Doc& added = published_.push(figure);
        added.set("metric", key);
        added.set("exceptModels", document["exceptModels"]);
      }
    }
  } else if (kind == "Gpus") {
    validate(document, gpus_schema(), source);
    merge_into(architectures_, document["architectures"]);
  } else {
    throw InvalidInput("{}: unknown kind '{}'; {}", place(source, document.line()), kind,
                       suggest(kind, {"Category", "Overrides", "Gpus", "Fabrics", "Published"}));
  }
}

Strings Catalog::categories() const {
  Strings names;
  // A name without a slash is only a base for others.
  for (const auto& [name, layers] : entries_) {
    if (contains(name, "/")) names.push_back(name);
  }
  return names;
}

Doc Catalog::with_ancestors(const std::string& name, int depth) const {
  constexpr int kDeepestAncestry = 16;
  const Doc::Array& layers = entries_.at(name).items();
  Doc entry;
  for (const Doc& layer : layers) {
    if (!layer.has("extends")) continue;
    const std::string parent = layer["extends"].text();
    const std::string source = layer["source"].text();
    if (!entries_.contains(parent)) {
      throw InvalidInput("{}: extends the unknown entry '{}'; {}", source, parent,
                         suggest(parent, categories()));
    }
    if (depth == kDeepestAncestry) throw InvalidInput("{}: '{}' extends itself", source, name);
    entry = with_ancestors(parent, depth + 1);
  }
  for (const Doc& layer : layers) lay_over(entry, layer);
  return entry;
}

Doc Catalog::definition(const std::string& category, const std::string& origin) const {
  if (!contains(categories(), category)) {
    // The whole list would fill a resource's summary.
    const std::string advice = suggest(category, categories());
    throw InvalidInput("{}: unknown category '{}'; {}`muster catalog` lists them", origin, category,
                       advice.substr(0, advice.find("Valid: ")));
  }
  Doc entry = with_ancestors(category, 0);
  for (const char* needed : {"launch", "command"}) {
    if (!entry.has(needed))
      throw InvalidInput("{}: {} has no '{}'", entry["source"].text(), category, needed);
  }
  if (entry.has("script") && !scripts_.contains(entry["script"].text())) {
    throw InvalidInput("{}: the catalog has no file scripts/{}", entry["scriptSource"].text(),
                       entry["script"].text());
  }
  if (!entry.has("device")) entry.set("device", "gpu");
  if (!entry.has("scales")) entry.set("scales", Doc::array({"full-scale", "intra-node", "intra-rack"}));
  return entry;
}

Strings Catalog::specialise(Doc& definition, const OverrideContext& context) const {
  const Doc own_overrides = definition["overrides"];
  const Doc own_env = definition["env"];
  Strings applied = apply_overrides(builtin_overrides_, definition, context);
  // A platform's variables are defaults: what the entry sets is the point of its test.
  if (own_env.is_object()) merge_into(definition, Doc::object({{"env", own_env}}));
  for (const Doc* overrides : {&own_overrides, &user_overrides_}) {
    for (std::string& name : apply_overrides(*overrides, definition, context))
      applied.push_back(std::move(name));
  }
  return applied;
}

Doc Catalog::overrides_of(const Doc& definition) const {
  Doc all = Doc::array();
  for (const Doc* overrides : {&builtin_overrides_, &definition["overrides"], &user_overrides_}) {
    for (const Doc& override : overrides->items()) {
      if (override_may_apply(override, definition)) all.push(override);
    }
  }
  return all;
}

std::vector<PublishedFigure> Catalog::published(const Doc& definition, const OverrideContext& context,
                                                const std::string& gpu_model, int gpus_per_node) const {
  const auto names_model = [&](const Doc& pattern) {
    return fnmatch(pattern.text().c_str(), gpu_model.c_str(), FNM_CASEFOLD) == 0;
  };
  std::vector<PublishedFigure> figures;
  for (const Doc& figure : published_.items()) {
    const bool measured = figure.has("collective")
                              ? figure["collective"] == definition["collective"]
                              : std::ranges::count(definition["metrics"].items(), figure["metric"]) > 0;
    if (measured && figure["gpusPerNode"].integer(gpus_per_node) == gpus_per_node &&
        std::ranges::none_of(figure["exceptModels"].items(), names_model) &&
        override_applies(figure["when"], definition, context))
      figures.push_back(from_doc<PublishedFigure>(figure));
  }
  return figures;
}

Strings Catalog::architectures() const {
  Strings names;
  for (const auto& [name, build] : architectures_.members()) names.push_back(name);
  return names;
}

GpuArchitecture Catalog::architecture(const std::string& name) const {
  return from_doc<GpuArchitecture>(architectures_[name]);
}

const std::string& Catalog::script(const std::string& name) const {
  const auto found = scripts_.find(name);
  if (found == scripts_.end()) throw InvalidInput("the catalog has no file scripts/{}", name);
  return found->second;
}

bool accepts_option(const Doc& definition, std::string_view option) {
  return definition["options"].has(option) || contains(from_doc<Strings>(definition["accepts"]), option);
}

}  // namespace muster
