#include "formats/doc/yaml_writer.h"

#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "formats/doc/write.h"

namespace muster {
namespace {

/// The emitter leaves `yes` and `1e3` bare, which a reader would take for a boolean and a number.
bool needs_no_quotes(const std::string& text) {
  const auto harmless = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains("-_./ ", std::string(1, static_cast<char>(c)));
  };
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 && text.back() != ' ' &&
         std::ranges::all_of(text, harmless) &&
         !contains(Strings{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, to_lower(text));
}

void emit(const Doc& doc, YAML::Emitter& out) {
  if (doc.is_array()) {
    out << (doc.items().empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const Doc& item : doc.items()) emit(item, out);
    out << YAML::EndSeq;
  } else if (doc.is_object()) {
    out << (doc.members().empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& [key, value] : doc.members()) {
      emit(key, out);
      emit(value, out);
    }
    out << YAML::EndMap;
  } else if (doc.is_string()) {
    out << (needs_no_quotes(doc.text()) ? YAML::Auto : YAML::DoubleQuoted) << doc.text();
  } else {
    to_json(doc) == "null" ? out << YAML::Null : out << to_json(doc);
  }
}

}  // namespace

std::string to_yaml(const Doc& doc) {
  YAML::Emitter out;
  // YAML 1.1 takes some characters beyond ASCII for line ends.
  out.SetOutputCharset(YAML::EscapeNonAscii);
  out.SetNullFormat(YAML::LowerNull);
  emit(doc, out);
  return std::string(out.c_str(), out.size()) + "\n";
}

}  // namespace muster
