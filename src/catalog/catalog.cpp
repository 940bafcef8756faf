#include "catalog/catalog.h"

#include <fmt/core.h>

#include "catalog/schemas.h"
#include "doc/fields.h"
#include "doc/merge.h"
#include "doc/parse.h"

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
    entries_[document["name"].text()].push(std::move(layer));
  } else if (kind == "Overrides") {
    validate(document, overrides_schema(), source);
    for (const Doc& override : document["overrides"].items())
      (builtin ? builtin_overrides_ : user_overrides_).push(override);
  } else if (kind == "Gpus") {
    validate(document, gpus_schema(), source);
    merge_into(architectures_, document["architectures"]);
  } else {
    throw InvalidInput(fmt::format("{}: unknown kind '{}'; {}", place(source, document.line()), kind,
                                   suggest(kind, {"Category", "Overrides", "Gpus"})));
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
      throw InvalidInput(fmt::format("{}: extends the unknown entry '{}'; {}", source, parent,
                                     suggest(parent, categories())));
    }
    if (depth == kDeepestAncestry) throw InvalidInput(fmt::format("{}: '{}' extends itself", source, name));
    entry = with_ancestors(parent, depth + 1);
  }
  for (const Doc& layer : layers) lay_over(entry, layer);
  return entry;
}

Doc Catalog::definition(const std::string& category, const std::string& origin) const {
  if (!contains(categories(), category)) {
    throw InvalidInput(
        fmt::format("{}: unknown category '{}'; {}", origin, category, suggest(category, categories())));
  }
  Doc entry = with_ancestors(category, 0);
  for (const char* needed : {"launch", "command"}) {
    if (!entry.has(needed))
      throw InvalidInput(fmt::format("{}: {} has no '{}'", entry["source"].text(), category, needed));
  }
  if (!entry.has("device")) entry.set("device", "gpu");
  if (!entry.has("scales")) entry.set("scales", Doc::array({"full-scale", "intra-node", "intra-rack"}));
  return entry;
}

Strings Catalog::specialise(Doc& definition, const OverrideContext& context) const {
  const Doc own_overrides = definition["overrides"];
  Strings applied;
  for (const Doc* overrides : {&builtin_overrides_, &own_overrides, &user_overrides_}) {
    for (std::string& name : apply_overrides(*overrides, definition, context))
      applied.push_back(std::move(name));
  }
  return applied;
}

GpuArchitecture Catalog::architecture(const std::string& name) const {
  return from_doc<GpuArchitecture>(architectures_[name]);
}

const std::string& Catalog::script(const std::string& name) const {
  const auto found = scripts_.find(name);
  if (found == scripts_.end()) throw InvalidInput(fmt::format("the catalog has no file scripts/{}", name));
  return found->second;
}

}  // namespace muster
