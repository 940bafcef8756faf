#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/text.h"
#include "formats/doc/doc.h"

namespace muster {

/// The shape of a document that users write. It is data, so that one definition can serve validation,
/// documentation and a cluster's resource definitions.
struct Schema {
  struct Field;
  enum class Kind { kAny, kString, kInteger, kNumber, kBoolean, kList, kMap, kRecord };
  /// A further rule. It throws InvalidInput with the cause alone; the place is added for it.
  using Rule = std::function<void(const Doc&)>;

  struct ServerRule {
    std::string expression;
    std::string message;
  };

  // Out of line, as for Doc: the type is recursive.
  explicit Schema(Kind of_kind);
  Schema(const Schema& other);
  Schema(Schema&& other) noexcept;
  Schema& operator=(Schema&& other) noexcept;
  ~Schema();

  Kind kind;
  /// A record's fields. No others are allowed.
  std::vector<Field> record_fields;
  /// One element: the schema of a list's items or a map's values.
  std::vector<Schema> element;
  /// If not empty: a string's values, or a map's keys.
  Strings choices;
  /// Bounds on a number, or on a list's length.
  double minimum = -1e18;
  double maximum = 1e18;
  Rule rule;
  /// As much of `rule` as a Kubernetes API server can check: a string's RE2 pattern, and CEL over `self`.
  std::string pattern;
  std::vector<ServerRule> server_rules;

  static Schema any();
  /// Any scalar is taken as a string, since people write `true` and `8` unquoted.
  static Schema string(Rule rule = {});
  static Schema one_of(Strings choices);
  static Schema integer(double minimum, double maximum = 1e9);
  static Schema number(double minimum, double maximum = 1e18);
  static Schema boolean();
  /// Longer than zero, as parse_duration reads it.
  static Schema duration();
  static Schema list(Schema item, double minimum = 0, double maximum = 1e9);
  static Schema map(Schema value, Strings keys = {});
  static Schema record(std::vector<Field> fields, Rule rule = {});

  Schema with(Rule further_rule) &&;
  Schema matching(std::string server_pattern) &&;
  Schema on_server(std::string expression, std::string message) &&;

  /// Null if a record has no such field.
  const Field* find(std::string_view name) const;
};

struct Schema::Field {
  std::string name;
  Schema schema;
  std::string description;
  bool required = false;
};

Schema::Field required_field(std::string name, Schema schema, std::string description = {});

/// Throws InvalidInput listing each fault on a line of its own: "source:line: path: cause".
/// A record's field that is null counts as absent.
void validate(const Doc& doc, const Schema& schema, std::string_view source, const std::string& path = {});

}  // namespace muster
