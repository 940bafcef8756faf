#include <fmt/format.h>

#include "base/error.h"
#include "model/groups/command_words.h"
#include "model/groups/frameworks.h"
#include "model/groups/launcher_keys.h"
#include "model/groups/layout.h"
#include "model/groups/pod_groups.h"

namespace muster {
namespace {

std::optional<JobLayout> layout_of_labels(const Doc& labels) {
  Doc kinds = Doc::array();
  for (const auto& [key, value] : labels.members()) {
    if (key.starts_with(kGroupLabelPrefix))
      kinds.push(Doc::object({{"name", key.substr(kGroupLabelPrefix.size())}, {"label", key}}));
  }
  if (kinds.items().empty()) return std::nullopt;
  return check_layout(Doc::object({{"kinds", std::move(kinds)}}), "the pods' group labels");
}

std::optional<JobLayout> layout_of_container(const Doc& container, const Doc& pod) {
  Strings words = words_of_container(container);
  // vLLM's own image has the server as its entry point, so its pods give only arguments.
  if (container["command"].is_null() && contains(container["image"].text(), "vllm"))
    words.insert(words.begin(), "vllm");
  return layout_of_command(words, variables_of_container(container, pod));
}

}  // namespace

std::string flag_of_setting(std::string_view setting) {
  std::string flag;
  for (const char letter : setting) {
    if (letter >= 'A' && letter <= 'Z') flag += '-';
    flag += letter;
  }
  return to_lower(flag);
}

Strings layout_settings() {
  Strings settings = {"framework"};
  for (const Framework& framework : frameworks()) {
    for (const std::string& setting : framework.settings) {
      if (!contains(settings, setting)) settings.push_back(setting);
    }
  }
  return settings;
}

Doc setting_from_text(std::string_view text) {
  if (const auto number = parse_int(trim(text))) return *number;
  if (text == "true" || text == "false") return text == "true";
  return trim(text);
}

std::optional<JobLayout> layout_of_annotations(const Doc& annotations) {
  JobLayout layout{Doc::object(), "the pod's annotations"};
  if (annotations.has(kLayoutAnnotation))
    layout = read_layout(annotations[kLayoutAnnotation].text(),
                         fmt::format("the annotation {}", kLayoutAnnotation));
  for (const std::string& setting : layout_settings()) {
    if (const Doc* value = annotations.find("muster.dev/" + flag_of_setting(setting)))
      layout.spec.set(setting, setting_from_text(value->text()));
  }
  if (layout.spec.members().empty()) return std::nullopt;
  return check_layout(std::move(layout.spec), layout.source);
}

bool declares_layout(const Doc& pod) {
  try {
    return layout_of_annotations(pod["metadata"]["annotations"]) ||
           layout_of_labels(pod["metadata"]["labels"]);
  } catch (const InvalidInput&) {
    return true;
  }
}

JobLayout layout_of_pod(const Doc& pod) {
  const Doc& metadata = pod["metadata"];
  if (auto layout = layout_of_annotations(metadata["annotations"])) return std::move(*layout);
  if (auto layout = layout_of_labels(metadata["labels"])) return std::move(*layout);
  for (const Doc& container : pod["spec"]["containers"].items()) {
    if (auto layout = layout_of_container(container, pod)) return std::move(*layout);
  }
  if (metadata["labels"].has(kGroveCliqueLabel))
    return {Doc::object({{"framework", "grove"}}), "Grove's labels"};
  return {};
}

}  // namespace muster
