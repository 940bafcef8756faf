// Any text gives a value or an Error, and a value written as CEL evaluates to itself.

#include "formats/cel/limits.h"
#include "formats/cel/print.h"
#include "formats/cel/program.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "fuzz.h"

namespace muster::cel {
namespace {

std::optional<Value> result_of(std::string_view source, bool checked) {
  static const Variables variables = {
      {"value", 912.5},
      {"node", Value::from_doc(parse_json(R"({"spec": {"taints": [{"key": "a", "n": 1}, null]}})", "node"))}};
  try {
    return (checked ? Program::compile(source, {"value", "node"}) : Program::compile_unchecked(source))
        .evaluate(variables);
  } catch (const Error& error) {
    fuzz::require(printable(error.what()) == error.what(), "a message is one line, safe for a terminal");
    return std::nullopt;
  }
}

void check_json_form(const Value& value) {
  Doc doc;
  try {
    doc = value.to_doc();
  } catch (const InvalidInput&) {
    return;  // Keys such as 1 and '1'.
  }
  parse_json(to_json(doc), "value");
}

void check_expression(std::string_view source) {
  const std::optional<Value> value = result_of(source, false);
  const std::optional<Value> checked = result_of(source, true);
  fuzz::require(value || !checked, "checking first makes no error go away");
  // A larger value would not be read back within the limits.
  if (!value || value->depth() > 100 || value->weight() > 1000) return;
  const std::string written = to_source(*value);
  fuzz::require(!checked || to_source(*checked) == written, "checking first changes no value");
  const std::optional<Value> again = result_of(written, false);
  fuzz::require(written.size() > kMaxSourceBytes || (again && to_source(*again) == written),
                "a value reads back");
  check_json_form(*value);
}

}  // namespace
}  // namespace muster::cel

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  muster::cel::check_expression(muster::fuzz::as_text(data, size));
  return 0;
}
