#include "formats/doc/schema.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/units.h"
#include "formats/doc/parse.h"

namespace muster {
namespace {

class Validator {
 public:
  explicit Validator(std::string_view source) : source_(source) {}
  const Strings& faults() const { return faults_; }

  void check(const Doc& doc, const Schema& schema, const std::string& path) {
    const size_t earlier = faults_.size();
    check_shape(doc, schema, path);
    if (!schema.rule || faults_.size() > earlier) return;
    try {
      schema.rule(doc);
    } catch (const InvalidInput& error) {
      report(doc, path, error.what());
    }
  }

 private:
  using Kind = Schema::Kind;

  void check_shape(const Doc& doc, const Schema& schema, const std::string& path) {
    const auto expect = [&](bool holds, std::string_view wanted) {
      const std::string found = doc.text().empty() ? std::string(doc.type_name()) : "'" + doc.text() + "'";
      if (!holds) report(doc, path, fmt::format("expected {}, found {}", wanted, found));
      return holds;
    };
    switch (schema.kind) {
      case Kind::kAny:
        break;
      case Kind::kString:
        if (expect(doc.is_string() || doc.is_number() || doc.is_bool(), "a string"))
          check_choice(doc, doc.text(), schema.choices, path, "value");
        break;
      case Kind::kInteger:
        if (expect(doc.is_int(), "a whole number without quotes"))
          check_bounds(doc, doc.number(), schema, path, "");
        break;
      case Kind::kNumber:
        if (expect(doc.is_number(), "a number")) check_bounds(doc, doc.number(), schema, path, "");
        break;
      case Kind::kBoolean:
        expect(doc.is_bool(), "true or false without quotes");
        break;
      case Kind::kList:
        if (expect(doc.is_array(), "a list")) check_list(doc, schema, path);
        break;
      case Kind::kMap:
        if (expect(doc.is_object(), "a map")) check_map(doc, schema, path);
        break;
      case Kind::kRecord:
        if (expect(doc.is_object(), "a map")) check_record(doc, schema, path);
        break;
    }
  }

  void check_list(const Doc& doc, const Schema& schema, const std::string& path) {
    check_bounds(doc, static_cast<double>(doc.items().size()), schema, path, "its length ");
    for (size_t i = 0; i < doc.items().size(); ++i)
      check(doc.items()[i], schema.element[0], fmt::format("{}[{}]", path, i));
  }

  void check_map(const Doc& doc, const Schema& schema, const std::string& path) {
    for (const auto& [key, value] : doc.members()) {
      if (check_choice(value, key, schema.choices, path, "key"))
        check(value, schema.element[0], below(path, key));
    }
  }

  void check_record(const Doc& doc, const Schema& schema, const std::string& path) {
    for (const auto& [key, value] : doc.members()) {
      if (const Schema::Field* field = schema.find(key)) {
        if (!value.is_null()) check(value, field->schema, below(path, key));
        continue;
      }
      const Strings names = each_of(schema.record_fields, &Schema::Field::name);
      report(value, path, fmt::format("unknown field '{}'; {}", key, suggest(key, names)));
    }
    for (const Schema::Field& field : schema.record_fields) {
      if (field.required && doc[field.name].is_null())
        report(doc, path, fmt::format("'{}' is required", field.name));
    }
  }

  bool check_choice(const Doc& doc, const std::string& given, const Strings& choices, const std::string& path,
                    std::string_view noun) {
    if (choices.empty() || contains(choices, given)) return true;
    report(doc, path, fmt::format("unknown {} '{}'; {}", noun, given, suggest(given, choices)));
    return false;
  }

  void check_bounds(const Doc& doc, double value, const Schema& schema, const std::string& path,
                    std::string_view subject) {
    if (value < schema.minimum)
      report(doc, path, fmt::format("{}must be at least {}, not {}", subject, schema.minimum, value));
    if (value > schema.maximum)
      report(doc, path, fmt::format("{}must be at most {}, not {}", subject, schema.maximum, value));
  }

  static std::string below(const std::string& path, const std::string& key) {
    return path.empty() ? key : path + "." + key;
  }

  void report(const Doc& doc, const std::string& path, std::string_view cause) {
    faults_.push_back(
        fmt::format("{}: {}{}{}", place(source_, doc.line()), path, path.empty() ? "" : ": ", cause));
  }

  std::string_view source_;
  Strings faults_;
};

Schema bounded(Schema::Kind kind, double minimum, double maximum) {
  Schema schema(kind);
  schema.minimum = minimum;
  schema.maximum = maximum;
  return schema;
}

}  // namespace

Schema::Schema(Kind of_kind) : kind(of_kind) {}
Schema::Schema(const Schema& other) = default;
Schema::Schema(Schema&& other) noexcept = default;
Schema& Schema::operator=(Schema&& other) noexcept = default;
Schema::~Schema() = default;

Schema Schema::any() { return Schema(Kind::kAny); }
Schema Schema::boolean() { return Schema(Kind::kBoolean); }
Schema Schema::string(Rule rule) { return Schema(Kind::kString).with(std::move(rule)); }
Schema Schema::integer(double minimum, double maximum) { return bounded(Kind::kInteger, minimum, maximum); }
Schema Schema::number(double minimum, double maximum) { return bounded(Kind::kNumber, minimum, maximum); }

Schema Schema::one_of(Strings choices) {
  Schema schema(Kind::kString);
  schema.choices = std::move(choices);
  return schema;
}

Schema Schema::duration() {
  return string([](const Doc& doc) {
           if (parse_duration(doc.text()) <= Duration::zero()) throw InvalidInput("must be longer than zero");
         })
      .matching(R"(^([0-9]*\.?[0-9]+(d|h|m|s|ms))+$)");
}

Schema Schema::list(Schema item, double minimum, double maximum) {
  Schema schema = bounded(Kind::kList, minimum, maximum);
  schema.element.push_back(std::move(item));
  return schema;
}

Schema Schema::map(Schema value, Strings keys) {
  Schema schema(Kind::kMap);
  schema.element.push_back(std::move(value));
  schema.choices = std::move(keys);
  return schema;
}

Schema Schema::record(std::vector<Field> fields, Rule rule) {
  Schema schema(Kind::kRecord);
  schema.record_fields = std::move(fields);
  schema.rule = std::move(rule);
  return schema;
}

Schema Schema::with(Rule further_rule) && {
  rule = std::move(further_rule);
  return std::move(*this);
}

Schema Schema::matching(std::string server_pattern) && {
  pattern = std::move(server_pattern);
  return std::move(*this);
}

Schema Schema::on_server(std::string expression, std::string message) && {
  server_rules.push_back({std::move(expression), std::move(message)});
  return std::move(*this);
}

const Schema::Field* Schema::find(std::string_view name) const {
  const auto found = std::ranges::find(record_fields, name, &Field::name);
  return found == record_fields.end() ? nullptr : &*found;
}

Schema::Field required_field(std::string name, Schema schema, std::string description) {
  return {std::move(name), std::move(schema), std::move(description), true};
}

void validate(const Doc& doc, const Schema& schema, std::string_view source, const std::string& path) {
  constexpr size_t kMostListed = 20;
  Validator validator(source);
  validator.check(doc, schema, path);
  Strings faults = validator.faults();
  if (faults.empty()) return;
  if (const size_t count = faults.size(); count > kMostListed) {
    faults.resize(kMostListed);
    faults.push_back(fmt::format("and {} more", count - kMostListed));
  }
  throw InvalidInput(join(faults, "\n"));
}

}  // namespace muster
