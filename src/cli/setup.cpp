#include "base/error.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "crd/definition.h"
#include "doc/yaml_writer.h"

namespace muster {
namespace {

int run_setup(const Arguments& arguments) {
  if (!arguments.has("verb")) throw InvalidInput("setup needs a verb: crds");
  std::vector<Doc> all = crd::manifests(crd::kGroup);
  if (arguments.has("--nvcre")) {
    for (Doc& manifest : crd::manifests(crd::kNvcreGroup)) all.push_back(std::move(manifest));
  }
  if (wants_json(arguments)) {
    print_json(Doc::object({{"apiVersion", "v1"}, {"kind", "List"}, {"items", Doc::array(all)}}));
  } else {
    for (const Doc& manifest : all) print_result("---\n" + to_yaml(manifest));
  }
  return kExitPassed;
}

}  // namespace

Subcommand setup_command() {
  return {.name = "setup",
          .summary = "Print muster's Kubernetes resource definitions",
          .parameters = {{.names = "verb", .value_name = "VERB", .help = "What to do", .choices = {"crds"}},
                         {.names = "--nvcre",
                          .takes = Parameter::Takes::kNothing,
                          .help = "Serve the same kinds under nvcre.nvidia.com too"},
                         output_parameter()},
          .run = run_setup,
          .examples = "  muster setup crds | kubectl apply --server-side -f -"};
}

}  // namespace muster
