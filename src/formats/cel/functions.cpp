#include "formats/cel/functions.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace muster::cel {
namespace {

const std::map<std::string_view, Function>& library() {
  static const auto all = [] {
    std::map<std::string_view, Function> functions;
    for (const Overloads table :
         {operator_overloads(), conversion_overloads(), string_overloads(), format_overloads(),
          pattern_overloads(), time_overloads(), list_overloads(), math_overloads(), optional_overloads()}) {
      for (const Overload& overload : table) functions[overload.name].overloads.push_back(overload);
    }
    return functions;
  }();
  return all;
}

bool fits(std::string_view signature, const Call& arguments) {
  constexpr std::string_view kLetterOfKind = "0biudsylmtoTD";
  if (signature.size() != arguments.count) return false;
  for (size_t i = 0; i < signature.size(); ++i) {
    const char wanted = signature[i];
    if (wanted == '*' || (wanted == 'n' && arguments[i].is_number())) continue;
    if (wanted != kLetterOfKind[static_cast<size_t>(arguments[i].kind())]) return false;
  }
  return true;
}

[[noreturn]] void fail_overload(std::string_view name, const Call& arguments) {
  Strings types;
  for (size_t i = 0; i < arguments.count; ++i) types.push_back(arguments[i].type_name());
  if (name.starts_with('.')) {
    fail(fmt::format("no such overload: {}{}({})", types[0], name,
                     join({types.begin() + 1, types.end()}, ", ")));
  }
  if (!is_operator(name)) fail(fmt::format("no such overload: {}({})", name, join(types, ", ")));
  if (types.size() == 1) fail(fmt::format("no such overload: {}{}", name, types[0]));
  const bool mixed = arguments[0].is_number() && arguments[1].is_number() && types[0] != types[1];
  fail(fmt::format(
      "no such overload: {} {} {}{}", types[0], name, types[1],
      mixed ? "; arithmetic needs numbers of one type, so write 2.0 for 2, or use double()" : ""));
}

}  // namespace

bool Function::takes(size_t arguments) const {
  return std::ranges::any_of(overloads,
                             [&](const Overload& form) { return form.signature.size() == arguments; });
}

Value Function::call(const Call& arguments) const {
  for (const Overload& overload : overloads) {
    if (!fits(overload.signature, arguments)) continue;
    if (overload.cost == Overload::Cost::kOwn) return overload.run(arguments);
    // The first unit of each was spent when it was evaluated.
    for (size_t i = 0; i < arguments.count; ++i) arguments.budget.spend(arguments[i].weight() - 1);
    Value result = overload.run(arguments);
    arguments.budget.spend(result.weight() - 1);
    return result;
  }
  fail_overload(overloads.front().name, arguments);
}

const Function* find_function(std::string_view name) {
  const auto found = library().find(name);
  return found == library().end() ? nullptr : &found->second;
}

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, function] : library()) names.push_back(name);
  return names;
}

bool is_operator(std::string_view name) { return name == "in" || !absl::ascii_isalnum(name.back()); }

bool is_namespace(std::string_view name) {
  const std::string prefix = std::string(name) + ".";
  const auto next = library().lower_bound(prefix);
  return name == "cel" || (next != library().end() && next->first.starts_with(prefix));
}

}  // namespace muster::cel
