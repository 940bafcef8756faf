#include <map>

#include "base/files.h"
#include "cli/certification_flags.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "formats/doc/fields.h"
#include "model/catalog/explain.h"
#include "model/catalog/mirror.h"
#include "model/cluster/inventory.h"
#include "run/plan/option_checks.h"
#include "run/plan/resolve.h"

namespace muster::cli {
namespace {

/// The categories that use each image.
using ImageUsers = std::map<std::string, Strings>;

void note_image(ImageUsers& users, const std::string& image, const std::string& category) {
  if (!image.empty() && !contains(users[image], category)) users[image].push_back(category);
}

void note_init_containers(ImageUsers& users, const Doc& pod, const std::string& category) {
  for (const Doc& container : pod["initContainers"].items())
    note_image(users, container["image"].text(), category);
}

Certification wanted_categories(const Arguments& arguments, const Catalog& catalog) {
  if (arguments.has("file")) return read_request(arguments, catalog, "");
  Certification everything;
  for (const std::string& category : catalog.categories())
    everything.categories.push_back({.category = category});
  return everything;
}

ImageUsers images_on_any_nodes(const Certification& certification, const Catalog& catalog) {
  ImageUsers users;
  for (const CategoryRequest& request : certification.categories) {
    const Doc definition = definition_of(request, catalog);
    const Options options = effective_options(certification, request);
    const auto chosen = options.find("image");
    for (const std::string& image : chosen != options.end()
                                        ? Strings{chosen->second.value.text()}
                                        : images_of(catalog, definition, request.overrides))
      note_image(users, image, request.category);
    note_init_containers(users, definition["pod"], request.category);
  }
  return users;
}

ImageUsers images_on(const std::string& inventory, const Certification& certification,
                     const Catalog& catalog) {
  const Cluster cluster = read_inventory(read_text_file(inventory), input_name(inventory));
  ImageUsers users;
  for (const WorkflowSpec& workflow : resolve_workflows(certification, catalog, cluster, true)) {
    for (const Cohort& cohort : workflow.cohorts) {
      note_image(users, cohort.workload.image, workflow.category);
      note_init_containers(users, cohort.workload.pod, workflow.category);
    }
  }
  return users;
}

int list_images(const Arguments& arguments) {
  const Mirror mirror(arguments.value("--registry"));
  const Catalog catalog = load_catalog(arguments);
  const Certification certification = wanted_categories(arguments, catalog);
  const ImageUsers users = arguments.has("--inventory")
                               ? images_on(arguments.value("--inventory"), certification, catalog)
                               : images_on_any_nodes(certification, catalog);
  Doc images = Doc::array();
  std::string text;
  for (const auto& [image, categories] : users) {
    images.push(Doc::object(
        {{"image", mirror.rewrite(image)}, {"source", image}, {"categories", to_doc(categories)}}));
    text += printable(mirror.rewrite(image)) + "\n";
  }
  if (wants_json(arguments)) {
    print_json(Doc::object({{"images", images}}));
  } else {
    print_result(text);
  }
  return kExitPassed;
}

}  // namespace

Subcommand images_command() {
  return {.name = "images",
          .summary = "List the container images that a manifest, or the whole catalog, can use",
          .parameters = {value_flag("file", "FILE", "The manifest; - is standard input"),
                         value_flag("--name", "NAME", "Picks one manifest of several in the file"),
                         value_flag("--inventory", "FILE",
                                    "Only the images for these nodes, and not those of every platform"),
                         registry_parameter(), catalog_parameter(), output_parameter()},
          .run = list_images,
          .examples =
              "Examples:\n  muster images\n  muster images cert.yaml --registry registry.example.com/mirror "
              "-o json"};
}

}  // namespace muster::cli
