#include "operator/crd/openapi.h"

#include <cmath>

#include "formats/doc/fields.h"
#include "formats/doc/write.h"

namespace muster::crd {
namespace {

/// A schema's default bounds stand for none.
void add_bounds(const Schema& schema, const char* low, const char* high, double none, Doc& out) {
  const auto bound = [](double value) {
    return value == std::floor(value) ? Doc(std::llround(value)) : Doc(value);
  };
  if (schema.minimum > (schema.kind == Schema::Kind::kList ? 0 : -none)) out.add(low, bound(schema.minimum));
  if (schema.maximum < none) out.add(high, bound(schema.maximum));
}

Doc typed(const char* type) { return Doc::object({{"type", type}}); }

Doc string_shape(const Schema& schema) {
  Doc out = typed("string");
  if (!schema.choices.empty()) out.add("enum", to_doc(schema.choices));
  if (!schema.pattern.empty()) out.add("pattern", schema.pattern);
  if (schema.maximum < 1e18) out.add("maxLength", std::llround(schema.maximum));
  return out;
}

Doc map_shape(const Schema& schema) {
  Doc out = typed("object");
  const Schema& value = schema.element[0];
  Doc values = to_openapi(value);
  // Left open instead, the map would be empty to validation rules, and could be changed in an immutable spec.
  if (value.kind == Schema::Kind::kAny) values.add("nullable", true);
  // Quantities are written both ways: `nvidia.com/gpu: 8`.
  if (values == typed("string") && !value.rule) values = Doc::object({{"x-kubernetes-int-or-string", true}});
  out.add("additionalProperties", values);
  // The server accepts a rule only if it can bound its cost.
  if (!schema.choices.empty()) out.add("maxProperties", schema.choices.size());
  return out;
}

Doc record_shape(const Schema& schema) {
  Doc properties = Doc::object();
  Strings required;
  for (const Schema::Field& field : schema.record_fields) {
    Doc property = to_openapi(field.schema);
    if (!field.description.empty()) property.add("description", field.description);
    properties.add(field.name, property);
    if (field.required) required.push_back(field.name);
  }
  Doc out = typed("object");
  if (!required.empty()) out.add("required", to_doc(required));
  out.add("properties", properties);
  return out;
}

Doc shape_of(const Schema& schema) {
  Doc out;
  switch (schema.kind) {
    case Schema::Kind::kAny:
      return Doc::object({{"x-kubernetes-preserve-unknown-fields", true}});
    case Schema::Kind::kString:
      return string_shape(schema);
    case Schema::Kind::kBoolean:
      return typed("boolean");
    case Schema::Kind::kMap:
      return map_shape(schema);
    case Schema::Kind::kRecord:
      return record_shape(schema);
    case Schema::Kind::kInteger:
    case Schema::Kind::kNumber:
      out = typed(schema.kind == Schema::Kind::kInteger ? "integer" : "number");
      add_bounds(schema, "minimum", "maximum", 1e18, out);
      break;
    case Schema::Kind::kList:
      out = typed("array");
      add_bounds(schema, "minItems", "maxItems", 1e9, out);
      out.add("items", to_openapi(schema.element[0]));
      break;
  }
  return out;
}

}  // namespace

Doc to_openapi(const Schema& schema) {
  Doc out = shape_of(schema);
  std::vector<Schema::ServerRule> rules = schema.server_rules;
  // As properties, a misspelt key would be dropped in silence, and a threshold with it.
  if (schema.kind == Schema::Kind::kMap && !schema.choices.empty()) {
    rules.push_back({"self.all(key, key in " + to_json(to_doc(schema.choices)) + ")",
                     "unknown key; valid: " + join(schema.choices, ", ")});
  }
  Doc validations;
  for (const auto& [expression, message] : rules)
    validations.push(Doc::object({{"rule", expression}, {"message", message}}));
  if (!rules.empty()) out.add("x-kubernetes-validations", validations);
  return out;
}

Doc with_strict_types(const Doc& doc, const Schema& schema) {
  if (schema.kind == Schema::Kind::kString) return doc.text();
  if (schema.element.empty() && schema.kind != Schema::Kind::kRecord) return doc;
  Doc strict = doc.is_array() ? Doc::array() : Doc::object();
  for (const Doc& item : doc.items()) strict.push(with_strict_types(item, schema.element.at(0)));
  for (const auto& [key, value] : doc.members()) {
    const Schema::Field* field = schema.find(key);
    if (!value.is_null())
      strict.add(key, with_strict_types(value, field != nullptr ? field->schema : schema.element.at(0)));
  }
  return strict;
}

}  // namespace muster::crd
