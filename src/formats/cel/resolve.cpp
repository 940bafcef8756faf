#include "formats/cel/resolve.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "formats/cel/failure.h"
#include "formats/cel/functions.h"
#include "formats/cel/patterns.h"

namespace muster::cel {
namespace {

/// A method whose arguments are not evaluated first: the names of its variables, then expressions.
struct Macro {
  std::string_view name;
  size_t variables;
  size_t expressions;
  Op op;
};

constexpr std::array<Macro, 22> kMacros = {{
    {".all", 1, 1, Op::kAll},
    {".all", 2, 1, Op::kAll},
    {".exists", 1, 1, Op::kExists},
    {".exists", 2, 1, Op::kExists},
    {".exists_one", 1, 1, Op::kExistsOne},
    {".exists_one", 2, 1, Op::kExistsOne},
    {".existsOne", 1, 1, Op::kExistsOne},
    {".existsOne", 2, 1, Op::kExistsOne},
    {".filter", 1, 1, Op::kFilter},
    {".map", 1, 1, Op::kToList},
    {".map", 1, 2, Op::kToList},
    {".transformList", 2, 1, Op::kToList},
    {".transformList", 2, 2, Op::kToList},
    {".transformMap", 2, 1, Op::kToMap},
    {".transformMap", 2, 2, Op::kToMap},
    {".transformMapEntry", 2, 1, Op::kToMapEntries},
    {".transformMapEntry", 2, 2, Op::kToMapEntries},
    {".sortBy", 1, 1, Op::kSortBy},
    {".optMap", 1, 1, Op::kOptMap},
    {".optFlatMap", 1, 1, Op::kOptFlatMap},
    {".or", 0, 1, Op::kOptionalOr},
    {".orValue", 0, 1, Op::kOrValue},
}};
/// cel.bind(name, value, body), once its value has been moved to the place of a receiver.
constexpr Macro kBindMacro = {"cel.bind", 1, 1, Op::kBind};

std::optional<Kind> type_named(std::string_view name) {
  for (int i = 0; i <= static_cast<int>(Kind::kDuration); ++i) {
    if (Value::name_of(static_cast<Kind>(i)) == name) return static_cast<Kind>(i);
  }
  return std::nullopt;
}

std::string_view without_dot(std::string_view name) { return name.substr(name.starts_with('.') ? 1 : 0); }

/// The names of every method, or of every function that is not one.
Strings callable_names(bool methods) {
  std::set<std::string_view> all = {"has", kBindMacro.name};
  for (const Macro& macro : kMacros) all.insert(macro.name);
  for (const std::string_view name : function_names()) all.insert(name);
  Strings names;
  for (const std::string_view name : all) {
    if (name.starts_with('.') == methods && !is_operator(name)) names.emplace_back(without_dot(name));
  }
  return names;
}

std::string with_advice(const std::string& problem, const std::string& advice) {
  return advice.empty() ? problem : problem + ": " + advice;
}

class Resolver {
 public:
  Resolver(const Strings& variables, Unknown unknown) : declared_(variables), unknown_(unknown) {}

  Resolved run(Expr tree) {
    visit(tree);
    result_.root = std::move(tree);
    return std::move(result_);
  }

 private:
  void visit(Expr& node) {
    if (node.op == Op::kCall) return visit_call(node);
    if (const std::optional<std::string> name = global_name(node)) {
      if (visit_global(node, *name)) return;
    } else if (node.op == Op::kName) {
      node.op = Op::kLocal;
      node.slot = locals_.rend() - std::find(locals_.rbegin(), locals_.rend(), node.name) - 1;
    }
    for (Expr& operand : node.operands) visit(operand);
  }

  /// "a.b.c", if `node` is such a path and does not start at a macro's variable.
  std::optional<std::string> global_name(const Expr& node) const {
    if (node.op == Op::kName && (node.rooted || !contains(locals_, node.name))) return node.name;
    if (node.op != Op::kSelect || node.optional_access) return std::nullopt;
    std::optional<std::string> name = global_name(node.operands[0]);
    if (name) name->append(".").append(node.value.text());
    return name;
  }

  /// False for a path whose last part is a field.
  bool visit_global(Expr& node, const std::string& name) {
    const bool declared = contains(declared_, name);
    const std::optional<Kind> type = declared ? std::nullopt : type_named(name);
    if (!declared && !type && node.op == Op::kSelect) return false;
    node.operands.clear();
    if (type) {
      node.op = Op::kLiteral;
      node.value = Value::type(*type);
      return true;
    }
    if (!declared && unknown_ == Unknown::kNow)
      fail_at(node.offset, unknown_variable(name, known_variables()));
    node.op = Op::kName;
    node.name = name;
    result_.variables.insert(name);
    return true;
  }

  Strings known_variables() const {
    Strings names = declared_;
    names.insert(names.end(), locals_.begin(), locals_.end());
    return names;
  }

  /// Turns the method `abs` of the name `math` into the function `math.abs`.
  void join_namespace(Expr& call) const {
    if (!call.name.starts_with('.') || call.operands[0].op != Op::kName) return;
    const std::string& ns = call.operands[0].name;
    const std::string name = ns + call.name;
    const bool known = find_function(name) != nullptr || name == kBindMacro.name;
    // A name that can be no variable, such as the first half of math.flor, gets advice as a whole.
    const bool misspelt =
        unknown_ == Unknown::kNow && is_namespace(ns) && !contains(declared_, ns) && !contains(locals_, ns);
    if (!known && !misspelt) return;
    call.name = name;
    call.operands.erase(call.operands.begin());
  }

  void visit_call(Expr& call) {
    join_namespace(call);
    std::vector<Expr>& operands = call.operands;
    if (call.name == "has" && operands.size() == 1) return visit_has(call);
    if (call.name == kBindMacro.name && operands.size() == 3) {
      std::swap(operands[0], operands[1]);
      return visit_macro(call, kBindMacro);
    }
    for (const Macro& macro : kMacros) {
      if (macro.name == call.name && operands.size() == 1 + macro.variables + macro.expressions)
        return visit_macro(call, macro);
    }
    if ((call.name == "math.least" || call.name == "math.greatest") && operands.size() > 1) {
      Expr list{.op = Op::kList, .offset = call.offset, .operands = std::move(operands)};
      operands.clear();
      operands.push_back(std::move(list));
    }
    visit_function(call);
  }

  void visit_function(Expr& call) {
    call.function = find_function(call.name);
    if (call.function == nullptr || !call.function->takes(call.operands.size())) {
      if (unknown_ == Unknown::kNow) fail_at(call.offset, unknown_call(call.name, call.operands.size()));
      call.op = Op::kUnknown;
      return;
    }
    for (Expr& operand : call.operands) visit(operand);
    if (unknown_ == Unknown::kNow && takes_pattern(call.name)) {
      const Expr& pattern = call.operands[1];
      if (pattern.op != Op::kLiteral || !pattern.value.is(Kind::kString)) return;
      check_pattern(pattern.value.text(), pattern.offset, patterns_budget_);
    }
  }

  void visit_has(Expr& call) {
    Expr field = std::move(call.operands[0]);
    if (field.op != Op::kSelect || field.optional_access)
      fail_at(field.offset, "has() takes a field, as in has(a.b); for a key, write 'b' in a");
    call.op = Op::kHas;
    call.value = field.value;
    call.operands = std::move(field.operands);
    visit(call.operands[0]);
  }

  void visit_macro(Expr& call, const Macro& macro) {
    std::vector<Expr>& operands = call.operands;
    visit(operands[0]);
    call.op = macro.op;
    call.name = without_dot(macro.name);
    call.slot = locals_.size();
    call.two_variables = macro.variables == 2;
    for (size_t i = 0; i < macro.variables; ++i) {
      const Expr& variable = operands[1];
      if (variable.op != Op::kName || variable.rooted)
        fail_at(variable.offset, fmt::format("{}() needs a variable's name here", call.name));
      if (i > 0 && variable.name == locals_.back())
        fail_at(variable.offset, "the two variables need different names");
      locals_.push_back(variable.name);
      operands.erase(operands.begin() + 1);
    }
    result_.slots = std::max(result_.slots, locals_.size());
    for (size_t i = 1; i < operands.size(); ++i) visit(operands[i]);
    locals_.resize(call.slot);
  }

  const Strings& declared_;
  Unknown unknown_;
  /// The macro variables in scope, by slot.
  Strings locals_;
  Budget patterns_budget_;
  Resolved result_;
};

}  // namespace

std::string unknown_call(std::string_view name, size_t operands) {
  const bool method = name.starts_with('.');
  const std::string_view bare = without_dot(name);
  const Strings names = callable_names(method);
  if (contains(names, bare))
    return fmt::format("'{}' does not take {}", bare, count_of(operands - (method ? 1 : 0), "argument"));
  if (contains(callable_names(!method), bare))
    return fmt::format("'{}' is called as {}{}(...)", bare, method ? "" : "x.", bare);
  const std::string problem = fmt::format("unknown function '{}'", bare);
  for (const std::string_view full : function_names()) {
    if (full.ends_with("." + std::string(bare))) return fmt::format("{}: did you mean '{}'?", problem, full);
  }
  // The list of all functions is too long to help.
  const std::string advice = suggest(bare, names);
  return with_advice(problem, advice.substr(0, advice.find('?') + 1));
}

std::string unknown_variable(std::string_view name, const Strings& known) {
  return with_advice(fmt::format("unknown variable '{}'", name), suggest(name, known));
}

Resolved resolve(Expr tree, const Strings& variables, Unknown unknown) {
  return Resolver(variables, unknown).run(std::move(tree));
}

}  // namespace muster::cel
