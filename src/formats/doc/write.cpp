#include "formats/doc/write.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/encoding.h"

namespace muster {
namespace {

class JsonWriter {
 public:
  explicit JsonWriter(bool pretty) : pretty_(pretty) {}
  std::string take() { return std::move(out_); }

  void write(const Doc& doc) {
    switch (doc.type()) {
      case Doc::Type::kNull:
        out_ += "null";
        break;
      case Doc::Type::kBool:
        out_ += doc.boolean() ? "true" : "false";
        break;
      case Doc::Type::kInt:
        out_ += std::to_string(doc.integer());
        break;
      case Doc::Type::kDouble:
        write_number(doc);
        break;
      case Doc::Type::kString:
        write_string(doc.text());
        break;
      case Doc::Type::kArray:
        write_array(doc.items());
        break;
      case Doc::Type::kObject:
        write_object(doc.members());
        break;
    }
  }

 private:
  void write_number(const Doc& doc) {
    const double value = doc.number();
    // A whole number too large for an int keeps every digit that it was written with.
    if (value >= 0x1p63 && value <= 0x1p64) {
      const std::string spelling = doc.text();
      if (spelling[0] != '0' && spelling.find_first_not_of("0123456789") == std::string::npos) {
        out_ += spelling;
        return;
      }
    }
    std::array<char, 32> digits{};
    const std::string_view text(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    out_ += std::isfinite(value) ? text : "null";
    if (std::isfinite(value) && text.find_first_of(".e") == std::string_view::npos) out_ += ".0";
  }

  void write_string(std::string_view text) {
    out_ += '"';
    const auto is_plain = [](unsigned char c) { return c >= 0x20 && c < 0x7F && c != '"' && c != '\\'; };
    while (true) {
      const size_t plain = std::ranges::find_if_not(text, is_plain) - text.begin();
      out_ += text.substr(0, plain);
      text.remove_prefix(plain);
      if (text.empty()) break;
      const size_t length = utf8_length(text);
      const auto first = static_cast<unsigned char>(text[0]);
      if (length == 0) {
        out_ += "\\ufffd";
      } else if (first == '"' || first == '\\') {
        out_ += {'\\', text[0]};
      } else if (first < 0x20 || first == 0x7F) {
        out_ += first == '\n' ? "\\n" : fmt::format("\\u{:04x}", first);
      } else {
        out_ += text.substr(0, length);
      }
      text.remove_prefix(std::max<size_t>(length, 1));
    }
    out_ += '"';
  }

  void write_array(const Doc::Array& items) {
    const bool tall =
        std::ranges::any_of(items, [](const Doc& item) { return item.is_array() || item.is_object(); });
    out_ += '[';
    ++depth_;
    for (const Doc& item : items) {
      if (&item != items.data()) out_ += pretty_ && !tall ? ", " : ",";
      if (tall) new_line();
      write(item);
    }
    --depth_;
    if (tall) new_line();
    out_ += ']';
  }

  void write_object(const Doc::Object& members) {
    out_ += '{';
    ++depth_;
    for (const Doc::Member& member : members) {
      if (&member != members.data()) out_ += ',';
      new_line();
      write_string(member.key);
      out_ += pretty_ ? ": " : ":";
      write(member.value);
    }
    --depth_;
    if (!members.empty()) new_line();
    out_ += '}';
  }

  void new_line() {
    if (pretty_) out_.append(1, '\n').append(2 * depth_, ' ');
  }

  bool pretty_;
  size_t depth_ = 0;
  std::string out_;
};

}  // namespace

std::string to_json(const Doc& doc) {
  JsonWriter writer(false);
  writer.write(doc);
  return writer.take();
}

std::string to_pretty_json(const Doc& doc) {
  JsonWriter writer(true);
  writer.write(doc);
  return writer.take() + "\n";
}

}  // namespace muster
