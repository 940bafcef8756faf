#include "model/catalog/explain.h"

#include "formats/doc/fields.h"
#include "model/manifest/options.h"

namespace muster {
namespace {

Doc explain_options(const Doc& definition) {
  Doc options = Doc::array();
  for (const Schema::Field& option : options_schema().record_fields) {
    if (!accepts_option(definition, option.name)) continue;
    options.push(Doc::object({{"name", option.name},
                              {"default", definition["options"][option.name]},
                              {"description", option.description}}));
  }
  return options;
}

Doc explain_overrides(const Doc& all) {
  Doc overrides = Doc::array();
  for (const Doc& override : all.items()) {
    overrides.push(Doc::object({{"name", override["name"]},
                                {"when", override["when"]},
                                {"fileWhen", override["fileWhen"]},
                                {"set", override["set"]},
                                {"source", override["source"]}}));
  }
  return overrides;
}

Doc or_else(const Doc& value, const Doc& otherwise) { return value.is_null() ? otherwise : value; }

}  // namespace

Doc explain_category(const Catalog& catalog, const std::string& category) {
  const Doc definition = catalog.definition(category, "catalog");
  return Doc::object({{"name", category},
                      {"summary", definition["summary"].text()},
                      {"source", definition["source"]},
                      {"launch", definition["launch"]},
                      {"device", definition["device"]},
                      {"output", or_else(definition["output"], "none")},
                      {"scales", definition["scales"]},
                      {"metrics", or_else(definition["metrics"], Doc::array())},
                      {"size", or_else(definition["size"], Doc::object())},
                      {"image", definition["image"]},
                      {"script", definition["script"]},
                      {"command", definition["command"]},
                      {"env", or_else(definition["env"], Doc::object())},
                      {"variables", or_else(definition["variables"], Doc::object())},
                      {"options", explain_options(definition)},
                      {"overrides", explain_overrides(catalog.overrides_of(definition))}});
}

Strings images_of(const Catalog& catalog, const Doc& definition, const Doc& further_overrides) {
  Strings images;
  const auto take_from = [&](const Doc& fields) {
    Strings named = {fields["image"].text(), fields["options"]["image"].text()};
    for (const Doc& container : fields["options"]["initContainers"].items())
      named.push_back(container["image"].text());
    for (const std::string& image : named) {
      if (!image.empty() && !contains(images, image)) images.push_back(image);
    }
  };
  take_from(definition);
  for (const Doc& overrides : {catalog.overrides_of(definition), further_overrides}) {
    for (const Doc& override : overrides.items()) take_from(override["set"]);
  }
  return images;
}

}  // namespace muster
