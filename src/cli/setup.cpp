#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "cli/cluster_flags.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "formats/doc/fields.h"
#include "formats/doc/yaml_writer.h"
#include "operator/install/definitions.h"
#include "operator/install/helm.h"
#include "operator/install/installation.h"

namespace muster::cli {
namespace {

/// Someone is waiting for the answer.
kube::Client setup_client(const Arguments& arguments) {
  return kube::Client(kube::load_config(chosen_cluster(arguments))).with_patience(std::chrono::seconds(5));
}

install::Release chosen_release(const Arguments& arguments) {
  install::Release release{chosen_cluster(arguments), "muster",
                           duration_flag(arguments, "--timeout").value_or(std::chrono::minutes(5))};
  if (release.cluster.ns.empty()) release.cluster.ns = "muster-system";
  return release;
}

int setup_crds(const Arguments& arguments) {
  const std::vector<Doc> all = install::all_manifests(arguments.has("--nvcre"));
  if (arguments.has("--apply")) {
    install::apply_definitions(kube::Client(kube::load_config(chosen_cluster(arguments))), all);
    print_notice("", fmt::format("applied {}", count_of(all.size(), "definition")));
  } else if (wants_json(arguments)) {
    print_json(Doc::object({{"apiVersion", "v1"}, {"kind", "List"}, {"items", Doc::array(all)}}));
  } else {
    for (const Doc& manifest : all) print_result("---\n" + to_yaml(manifest));
  }
  return kExitPassed;
}

int print_status(const install::Installation& found, const Arguments& arguments) {
  std::string text = fmt::format("muster is {}\n", found.problems.empty() ? "ready" : "not ready");
  for (const install::Operator& one : found.operators) {
    text += fmt::format("operator     {}/{}, {} of {} ready, {}{}\n", one.ns, one.release, one.ready,
                        one.replicas, one.image, one.leader.empty() ? "" : ", led by " + one.leader);
    text += fmt::format("namespaces   {}\n", join(one.namespaces, ", "));
  }
  text +=
      fmt::format("definitions  {}\nactive runs  {}\n", found.definitions.size(), found.active_runs.size());
  for (const std::string& problem : found.problems) text += "problem      " + printable(problem) + "\n";
  for (const std::string& warning : found.warnings) text += "warning      " + warning + "\n";
  Doc json = to_doc(found);
  json.add("ready", found.problems.empty());
  wants_json(arguments) ? print_json(json) : print_result(text);
  return found.problems.empty() ? kExitPassed : kExitFailed;
}

int setup_status(const Arguments& arguments) {
  return print_status(install::survey(setup_client(arguments), arguments.value("--namespace")), arguments);
}

int setup_install(const Arguments& arguments) {
  Strings values;
  for (const std::string& file : arguments.all("--values")) {
    if (file == "-") throw InvalidInput("--values needs a file, not standard input");
    read_file(file);
    values.push_back("--values=" + file);
  }
  for (const std::string& setting : arguments.all("--set")) values.push_back("--set=" + setting);
  if (arguments.has("--image")) values.push_back("--set-literal=image=" + arguments.value("--image"));
  if (arguments.has("--nvcre")) values.emplace_back("--set=nvcre.enabled=true");
  install::Release release = chosen_release(arguments);
  const bool dry_run = arguments.has("--dry-run");
  std::vector<install::Operator> present;
  try {
    present = install::find_operators(setup_client(arguments), arguments.value("--namespace"));
  } catch (const std::runtime_error& error) {
    if (!dry_run) throw;
    print_notice(
        "warning: ",
        fmt::format("this is a first installation's, since the cluster was not read: {}", error.what()));
  }
  if (present.size() > 1) throw InvalidInput("there are several operators; choose one with --namespace");
  if (!present.empty()) {
    release.name = present[0].release;
    release.cluster.ns = present[0].ns;
  } else if (std::ranges::none_of(values, [](const std::string& value) {
               return contains(value, "image=") || value.starts_with("--values");
             })) {
    throw InvalidInput(
        "a first installation needs --image, with the image that muster's Containerfile builds");
  }
  const std::string objects = present.empty() ? install::render_chart(release, values)
                              : dry_run       ? install::render_upgrade(release, values)
                                              : "";
  if (dry_run) {
    print_result(objects);
    return kExitPassed;
  }
  print_notice(
      "", fmt::format("{} muster in {}", present.empty() ? "installing" : "upgrading", release.cluster.ns));
  install::install_chart(release, values);
  return print_status(install::survey(setup_client(arguments), release.cluster.ns), arguments);
}

int setup_uninstall(const Arguments& arguments) {
  const kube::Client client = setup_client(arguments);
  const bool purge = arguments.has("--purge");
  install::Release release = chosen_release(arguments);
  const install::Installation found = install::survey(client, arguments.value("--namespace"));
  if (install::find_operators(client, "").size() > 1 && (purge || found.operators.size() > 1))
    throw InvalidInput(
        "there are several operators; choose one with --namespace, and --purge only with the last");
  if (purge && found.operators.empty() && !install::find_operators(client, "").empty())
    throw InvalidInput("--purge: the operator is in another namespace");
  Strings stranded = found.active_runs;
  std::erase_if(stranded, [&](const std::string& run) {
    const size_t start = run.find(' ') + 1;
    return found.operators.empty() || !found.operators[0].serves(run.substr(start, run.find('/') - start));
  });
  if (!purge && !stranded.empty()) {
    print_notice("muster: ",
                 fmt::format("not uninstalled, since nothing would stop the pods of: {}. Wait for them, "
                             "delete them, or give --purge",
                             join(stranded, ", ")));
    return kExitFailed;
  }

  if (purge) install::delete_runs(client, found, release.timeout);
  for (const install::Operator& one : found.operators) {
    release.name = one.release;
    release.cluster.ns = one.ns;
    install::uninstall_chart(release);
    install::await_removal(client, one, release.timeout);
  }
  if (purge) install::delete_own_state(client, release.cluster.ns);
  for (const std::string& name : purge ? found.definitions : Strings())
    client.remove(kube::kDefinitions, {"", name});
  print_notice("",
               fmt::format("{}; {}. Convicted nodes keep their labels and taints",
                           found.operators.empty() ? "no operator was installed" : "uninstalled the operator",
                           purge ? "deleted the definitions, all runs and the ledger"
                                 : "the definitions and results stay"));
  return kExitPassed;
}

struct SetupVerb {
  int (*run)(const Arguments&);
  /// Beside those that choose a cluster and the output.
  Strings flags;
};

const std::map<std::string, SetupVerb>& setup_verbs() {
  static const std::map<std::string, SetupVerb> verbs = {
      {"crds", {setup_crds, {"--nvcre", "--apply"}}},
      {"install", {setup_install, {"--nvcre", "--image", "--values", "--set", "--dry-run", "--timeout"}}},
      {"status", {setup_status, {}}},
      {"uninstall", {setup_uninstall, {"--purge", "--timeout"}}},
  };
  return verbs;
}

int run_setup(const Arguments& arguments) {
  if (!arguments.has("verb")) throw InvalidInput("setup needs a verb: crds, install, status or uninstall");
  const SetupVerb& verb = setup_verbs().at(arguments.value("verb"));
  for (const auto& [name, other] : setup_verbs()) {
    for (const std::string& flag : other.flags) {
      if (arguments.has(flag) && !contains(verb.flags, flag))
        throw InvalidInput("{} is for setup {}, not {}", flag, name, arguments.value("verb"));
    }
  }
  return verb.run(arguments);
}

}  // namespace

Subcommand setup_command() {
  using enum Parameter::Takes;
  std::vector<Parameter> parameters = {
      value_flag("verb", "VERB", "What to do", {"crds", "install", "status", "uninstall"}),
      {"--nvcre", kNothing, "", "crds, install: serve the same kinds under nvcre.nvidia.com too"},
      {"--apply", kNothing, "", "crds: apply them instead of printing them"},
      {"--image", kOneValue, "IMAGE", "install: the image that the Containerfile builds"},
      {"-f,--values", kManyValues, "FILE", "install: values for the chart"},
      {"--set", kManyValues, "KEY=VALUE", "install: one value for the chart"},
      {"--dry-run", kNothing, "", "install: print the objects instead"},
      {"--purge", kNothing, "", "uninstall: also delete every run, its results, and the definitions"},
      {"--timeout", kOneValue, "DURATION", "install, uninstall: how long to wait. Default: 5m"},
      output_parameter()};
  for (Parameter& parameter : cluster_flags()) {
    if (parameter.names.ends_with("--namespace"))
      parameter.help = "Default: where the operator is, else muster-system";
    parameters.push_back(parameter);
  }
  return {.name = "setup",
          .summary = "Install muster's operator and resources in Kubernetes, check them, or remove them",
          .parameters = parameters,
          .run = run_setup,
          .examples =
              "  muster setup install --image registry.example/muster:0.1.0\n"
              "  muster setup crds | kubectl apply --server-side -f -"};
}

}  // namespace muster::cli
