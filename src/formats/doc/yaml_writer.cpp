#include "formats/doc/yaml_writer.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "formats/doc/write.h"

namespace muster {
namespace {

bool needs_no_quotes(const std::string& text) {
  const auto harmless = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains("-_./ ", std::string(1, static_cast<char>(c)));
  };
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 && text.back() != ' ' &&
         std::ranges::all_of(text, harmless) &&
         !contains(Strings{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, to_lower(text));
}

std::string yaml_scalar(const Doc& doc) {
  return doc.is_string() && needs_no_quotes(doc.text()) ? doc.text() : to_json(doc);
}

bool is_block(const Doc& doc) { return !doc.items().empty() || !doc.members().empty(); }

/// The first line's indentation has been written.
void write_block(const Doc& doc, const std::string& indent, std::string& out) {
  if (!is_block(doc)) out += yaml_scalar(doc) + "\n";
  for (const Doc& item : doc.items()) {
    out += (&item == &doc.items().front() ? "" : indent) + "- ";
    write_block(item, indent + "  ", out);
  }
  for (const Doc::Member& member : doc.members()) {
    const std::string deeper = member.value.is_array() ? indent : indent + "  ";
    out += (&member == &doc.members().front() ? "" : indent) + yaml_scalar(member.key);
    out += is_block(member.value) ? ":\n" + deeper : ": ";
    write_block(member.value, deeper, out);
  }
}

}  // namespace

std::string to_yaml(const Doc& doc) {
  std::string out;
  write_block(doc, "", out);
  return out;
}

}  // namespace muster
