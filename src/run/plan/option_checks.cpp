#include "run/plan/option_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/cel/threshold.h"
#include "formats/doc/fields.h"

namespace muster {
namespace {

struct RequestedCategory {
  const CategoryRequest* request;
  Doc definition;
  Scale scale;
};

/// Why an option does nothing for a category, or nothing if it does something.
std::string why_idle(const std::string& option, const Doc& value, const RequestedCategory& category,
                     bool containers) {
  const std::string& name = category.request->category;
  std::string at_scale = fmt::format("{} runs at {} scale", name, name_of(category.scale));
  if (option == "measurementTimeout") return "muster reads all output as it comes, and waits for none";
  if (scope_of(option) == OptionScope::kContainer) return containers ? "" : "this backend runs no containers";
  if (scope_of(option) == OptionScope::kWorkload)
    return accepts_option(category.definition, option) ? "" : name + " does not use it";
  if (option == "testScale" && value.text() != name_of(category.scale))
    return fmt::format("{}, not {}", at_scale, value.text());
  if (option == "nodesPerJob" && category.scale == Scale::kIntraNode && value.integer() != 1) return at_scale;
  if (option == "topologyKey" && category.scale != Scale::kIntraRack && category.scale != Scale::kDiagnose)
    return at_scale;
  const bool diagnosis = category.scale == Scale::kDiagnose;
  if (option == "saturateUplinks" && !diagnosis) return at_scale;
  if (contains(Strings{"minGroupSize", "thorough", "maxRounds", "confidence"}, option) &&
      category.scale == Scale::kIntraNode)
    return at_scale;
  if ((option == "nodesPerJob" || option == "repeatCount") && diagnosis)
    return "a diagnosis chooses its own groups, and how often they run";
  return "";
}

void check_thresholds(const Setting& setting, const std::vector<const RequestedCategory*>& users,
                      Strings& warnings) {
  Strings measured;
  Strings names;
  for (const RequestedCategory* category : users) {
    names.push_back(category->request->category);
    for (const Doc& metric : category->definition["metrics"].items()) {
      if (!contains(measured, metric.text())) measured.push_back(metric.text());
    }
  }
  for (const auto& [metric, expression] : setting.value.members()) {
    if (!contains(measured, metric)) {
      throw InvalidInput("{}: {} has a threshold, but {} {}", setting.origin, metric, join(names, " and "),
                         measured.empty() ? "measures nothing" : "measures only " + join(measured, ", "));
    }
    if (!Threshold(expression.text()).reads_value()) {
      warnings.push_back(
          fmt::format("{}: the threshold on {} does not read 'value'", setting.origin, metric));
    }
  }
}

/// `users` are the categories that the setting reaches. It is enough that one acts on it, except that a
/// category which runs at another scale than the one asked for is always named.
void check_setting(const std::string& option, const Setting& setting,
                   const std::vector<const RequestedCategory*>& users, bool containers, Strings& warnings) {
  if (users.empty()) return;
  if (option == "thresholds") check_thresholds(setting, users, warnings);
  Strings causes;
  for (const RequestedCategory* category : users) {
    const std::string cause = why_idle(option, setting.value, *category, containers);
    if (cause.empty() && option != "testScale") return;
    if (!cause.empty() && !contains(causes, cause)) causes.push_back(cause);
  }
  if (causes.empty()) return;
  const std::string warning =
      fmt::format("{}: {} has no effect: {}", setting.origin, option, join(causes, "; "));
  if (!contains(warnings, warning)) warnings.push_back(warning);
}

}  // namespace

Doc definition_of(const CategoryRequest& request, const Catalog& catalog) {
  return request.definition.is_null() ? catalog.definition(request.category, request.origin)
                                      : request.definition;
}

Scale effective_scale(const Options& options, const Doc& definition) {
  const auto scales = from_doc<std::vector<Scale>>(definition["scales"]);
  const auto asked = options.find("testScale");
  const Doc& given = asked == options.end() ? definition["options"]["testScale"] : asked->second.value;
  const Scale wanted = given.is_null() ? scales[0] : from_doc<Scale>(given);
  return std::ranges::find(scales, wanted) != scales.end() ? wanted : scales[0];
}

Strings check_options(const Certification& certification, const Catalog& catalog, bool containers) {
  std::vector<RequestedCategory> categories;
  categories.reserve(certification.categories.size());
  for (const CategoryRequest& request : certification.categories) {
    const Doc definition = definition_of(request, catalog);
    categories.push_back(
        {&request, definition, effective_scale(effective_options(certification, request), definition)});
  }
  Strings warnings = certification.warnings;
  if (!containers) std::ranges::copy(certification.warnings_without_containers, std::back_inserter(warnings));
  for (const auto& [option, setting] : certification.options) {
    std::vector<const RequestedCategory*> users;
    for (const RequestedCategory& category : categories) {
      if (!category.request->options.contains(option)) users.push_back(&category);
    }
    check_setting(option, setting, users, containers, warnings);
  }
  for (const RequestedCategory& category : categories) {
    for (const auto& [option, setting] : category.request->options)
      check_setting(option, setting, {&category}, containers, warnings);
  }
  return warnings;
}

bool uses_gpus(const Certification& certification, const Catalog& catalog) {
  return std::ranges::any_of(certification.categories, [&](const CategoryRequest& request) {
    return request.definition.is_null() && definition_of(request, catalog)["device"].text() == "gpu";
  });
}

}  // namespace muster
