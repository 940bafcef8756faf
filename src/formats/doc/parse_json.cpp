#include <nlohmann/json.hpp>

#include "formats/doc/builder.h"
#include "formats/doc/parse.h"

namespace muster {
namespace {

/// The JSON library's events carry no position, so the input counts the lines that it has given out.
class LineCountingIterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  LineCountingIterator(const char* at, int* line) : at_(at), line_(line) {}
  reference operator*() const { return *at_; }
  LineCountingIterator& operator++() {
    if (*at_++ == '\n') ++*line_;
    return *this;
  }
  bool operator==(const LineCountingIterator& other) const { return at_ == other.at_; }

 private:
  const char* at_;
  int* line_;
};

struct JsonEvents {
  DocBuilder builder;
  int line = 1;

  bool scalar(Doc doc) {
    builder.value(std::move(doc), line);
    return true;
  }
  bool open(Doc container) {
    builder.open(std::move(container), line);
    return true;
  }
  bool close() {
    Doc doc = builder.close();
    const int first_line = doc.line();
    builder.value(std::move(doc), first_line);
    return true;
  }

  bool null() { return scalar({}); }
  bool boolean(bool value) { return scalar(value); }
  bool number_integer(int64_t value) { return scalar(value); }
  bool number_unsigned(uint64_t value) {
    return value > INT64_MAX ? scalar(static_cast<double>(value)) : scalar(value);
  }
  bool number_float(double value, const std::string& /*spelling*/) { return scalar(value); }
  bool string(std::string& value) { return scalar(value); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*size*/) { return open(Doc::object()); }
  bool start_array(size_t /*size*/) { return open(Doc::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    builder.key(name, line);
    return true;
  }
  bool parse_error(size_t /*offset*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) const {
    constexpr size_t kLongestCause = 200;
    const std::string_view message = error.what();
    const size_t cause = message.find(" - ");
    const size_t start = cause == std::string_view::npos ? message.find("] ") + 2 : cause + 3;
    builder.fail(line, "not valid JSON: " + std::string(message.substr(start, kLongestCause)));
  }
};

}  // namespace

Doc parse_json(std::string_view text, std::string_view source) {
  JsonEvents events{.builder = DocBuilder(source)};
  nlohmann::json::sax_parse(LineCountingIterator(text.data(), &events.line),
                            LineCountingIterator(text.data() + text.size(), &events.line), &events);
  return events.builder.take_root();
}

}  // namespace muster
