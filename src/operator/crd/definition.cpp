#include "operator/crd/definition.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "operator/crd/openapi.h"

namespace muster::crd {
namespace {

constexpr const char* kNameLabel = "app.kubernetes.io/name";

Schema condition_schema() {
  return Schema::record({required_field("type", Schema::string()),
                         required_field("status", Schema::one_of({"True", "False", "Unknown"})),
                         {"reason", Schema::string()},
                         {"message", Schema::string()},
                         {"lastTransitionTime", Schema::string()},
                         {"observedGeneration", Schema::integer(0, 1e18)}});
}

Doc object_schema(const Definition& definition) {
  Schema spec = definition.spec.kind == Schema::Kind::kAny ? Schema::map(Schema::any()) : definition.spec;
  if (definition.immutable)
    spec.server_rules.push_back(
        {"self == oldSelf", "the spec cannot be changed: create another " + definition.kind});
  std::vector<Schema::Field> fields = {{"apiVersion", Schema::string()}, {"kind", Schema::string()}};
  fields.push_back(required_field("spec", std::move(spec)));
  if (!definition.status.empty()) {
    std::vector<Schema::Field> status = definition.status;
    status.push_back({"conditions", Schema::list(condition_schema())});
    status.push_back({"observedGeneration", Schema::integer(0, 1e18)});
    fields.push_back({"status", Schema::record(std::move(status))});
  }
  Doc schema = to_openapi(Schema::record(std::move(fields)));
  schema.add("description", definition.description);
  kube::at(schema, {"properties", "metadata"}).set("type", "object");
  if (!definition.status.empty()) {
    Doc& conditions = kube::at(schema, {"properties", "status", "properties", "conditions"});
    conditions.set("x-kubernetes-list-type", "map");
    conditions.set("x-kubernetes-list-map-keys", Doc::array({"type"}));
  }
  return schema;
}

Doc served_version(const Definition& definition) {
  Doc version = Doc::object({{"name", kVersion}, {"served", true}, {"storage", true}});
  if (!definition.status.empty()) kube::at(version, {"subresources", "status"});
  std::vector<Column> columns = definition.columns;
  columns.push_back({"Age", ".metadata.creationTimestamp", "date"});
  for (const auto& [name, path, type, wide] : columns) {
    kube::at(version, {"additionalPrinterColumns"})
        .push(Doc::object({{"name", name}, {"type", type}, {"jsonPath", path}, {"priority", wide ? 1 : 0}}));
  }
  kube::at(version, {"schema"}).set("openAPIV3Schema", object_schema(definition));
  return version;
}

Doc manifest_of(const Definition& definition, std::string_view group) {
  Doc names = Doc::object({{"kind", definition.kind},
                           {"plural", definition.plural},
                           {"singular", to_lower(definition.kind)},
                           {"categories", Doc::array({"muster"})}});
  // In both groups, a short name would be ambiguous.
  if (group == kGroup && !definition.short_names.empty())
    names.add("shortNames", to_doc(definition.short_names));
  Doc manifest = kube::new_object(kube::kDefinitions, {"", fmt::format("{}.{}", definition.plural, group)});
  mark_as_ours(manifest);
  manifest.add("spec", Doc::object({{"group", group},
                                    {"scope", definition.namespaced ? "Namespaced" : "Cluster"},
                                    {"names", names},
                                    {"versions", Doc::array({served_version(definition)})}}));
  return manifest;
}

}  // namespace

kube::Kind kind_of(std::string_view kind, std::string_view group) {
  const auto found = std::ranges::find(definitions(), kind, &Definition::kind);
  assert(found != definitions().end());
  return {fmt::format("{}/{}", group, kVersion), found->kind, found->plural, found->namespaced};
}

std::vector<Doc> manifests(std::string_view group) {
  std::vector<Doc> all;
  for (const Definition& definition : definitions()) {
    if (group == kGroup || definition.in_nvcre) all.push_back(manifest_of(definition, group));
  }
  return all;
}

void mark_as_ours(Doc& object) { kube::at(object, {"metadata", "labels"}).set(kNameLabel, "muster"); }

bool is_ours(const Doc& object) { return object["metadata"]["labels"][kNameLabel].text() == "muster"; }

}  // namespace muster::crd
