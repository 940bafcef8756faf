
#include "base/files.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "formats/cel/print.h"
#include "formats/cel/program.h"
#include "formats/doc/parse.h"
#include "run/engine/node_health.h"

namespace muster::cli {
namespace {

Doc read_node_object(const std::string& path) {
  const std::vector<Doc> documents = parse_documents(read_text_file(path), input_name(path));
  if (documents.size() != 1 || !documents[0].is_object() || documents[0].has("items"))
    throw InvalidInput(input_name(path) + ": expected one Node, as from kubectl get node NAME -o yaml");
  return documents[0];
}

cel::Variables given_variables(const Arguments& arguments) {
  cel::Variables variables;
  if (arguments.has("--node"))
    variables["node"] = cel::Value::from_doc(with_empty_fields(read_node_object(arguments.value("--node"))));
  for (const std::string& assignment : arguments.all("--var")) {
    const auto [name, json] = split_assignment("--var", assignment, "NAME=JSON, such as value=912.5");
    const Doc value = parse_json(json, "--var " + name);
    if (!variables.emplace(name, cel::Value::from_doc(value)).second)
      throw InvalidInput("the variable '{}' is given twice", name);
  }
  return variables;
}

cel::Value evaluate_expression(const std::string& source, const cel::Variables& variables) {
  Strings names;
  for (const auto& [name, value] : variables) names.push_back(name);
  try {
    return cel::Program::compile_unchecked(source, names).evaluate(variables);
  } catch (const cel::Error& error) {
    throw InvalidInput("{}\n{}", error.what(), error.excerpt());
  }
}

int run_eval(const Arguments& arguments) {
  if (!arguments.has("expression"))
    throw InvalidInput("give an expression, or - to read it from standard input");
  const std::string expression = arguments.value("expression");
  if (expression == "-" && arguments.value("--node") == "-")
    throw InvalidInput("the expression and --node cannot both come from standard input");
  const cel::Variables variables = given_variables(arguments);
  const cel::Value value =
      evaluate_expression(expression == "-" ? read_text_file("-") : expression, variables);
  if (wants_json(arguments)) {
    print_json(Doc::object({{"type", value.type_name()}, {"value", value.to_doc()}}));
  } else {
    print_result(cel::to_source(value) + "\n");
  }
  return kExitPassed;
}

}  // namespace

Subcommand eval_command() {
  return {.name = "eval",
          .summary = "Evaluate a CEL expression, to try out a threshold or a node health check",
          .parameters = {value_flag("expression", "EXPR", "The expression; - reads standard input"),
                         list_flag("--var", "NAME=JSON", "Set a variable; 900 is an int, and 900.0 a double"),
                         value_flag("--node", "FILE", "Set `node` to a Node in YAML or JSON"),
                         output_parameter()},
          .run = run_eval,
          .examples =
              "Examples:\n"
              "  muster eval 'value >= 0.9 * median' --var value=850.0 --var median=930.0\n"
              "  kubectl get node gpu-07 -o json | muster eval --node - 'has(node.spec.taints)'"};
}

}  // namespace muster::cli
