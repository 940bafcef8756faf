#include "model/manifest/workload_overrides.h"

#include <fmt/core.h>

#include "base/template_text.h"
#include "formats/doc/merge.h"
#include "formats/doc/parse.h"
#include "model/manifest/common_schemas.h"
#include "model/manifest/options.h"

namespace muster {
namespace {

constexpr std::string_view kTrainer = "/jobTemplate/spec/workload/trainJob/trainer/";

/// Gathers what one override sets, part by part.
class OverrideTranslator {
 public:
  OverrideTranslator(const Doc& spec, std::string_view source, Strings& warnings)
      : spec_(spec), source_(source), warnings_(warnings) {}

  Doc translate(const Doc& override) {
    for (const auto& [key, value] : override.members()) {
      if (key != "when" && key != "jobTemplatePatch") visit("/" + key, value);
    }
    for (const Doc& patch : override["jobTemplatePatch"].items()) {
      const std::string path = "/jobTemplate" + patch["path"].text();
      if (patch["op"].text() != "add" && patch["op"].text() != "replace") {
        pass_over(fmt::format("the patch '{} {}'", patch["op"].text(), patch["path"].text()), patch);
      } else if (path == fmt::format("{}env/-", kTrainer)) {
        visit(fmt::format("{}env", kTrainer), Doc::array({patch["value"]}));
      } else {
        visit(path, patch["value"]);
      }
    }
    return set_;
  }

 private:
  void visit(const std::string& path, const Doc& value) {
    const std::string name = path.substr(path.rfind('/') + 1);
    const std::string_view parent = std::string_view(path).substr(0, path.size() - name.size());
    if (parent == kTrainer && take_from_trainer(name, value)) return;
    const bool is_option =
        (parent == "/jobTemplate/spec/" &&
         contains(Strings{"thresholds", "stallMultiplier", "startupStallTimeoutSeconds", "nodeHealthMonitor"},
                  name)) ||
        (parent == "/orchestration/execution/" && (name == "maxConcurrent" || name == "timeoutPerJob"));
    if (is_option) return set_option(name, value);
    if (path == "/orchestration/iterations") return set_option("repeatCount", value);
    if (!value.is_object()) pass_over(path.substr(1), value);
    for (const auto& [key, inner] : value.members()) visit(fmt::format("{}/{}", path, key), inner);
  }

  bool take_from_trainer(const std::string& name, const Doc& value) {
    const Doc& exec = spec_["framework"]["exec"];
    if (name == "image") {
      set_.set("image", value.text());
    } else if (name == "env") {
      for (const Doc& variable : value.items())
        validate(variable["name"], env_schema().element[0].find("name")->schema, source_, "env");
      merge_into(set_, Doc::object({{"env", env_as_templates(value, source_, warnings_)}}));
    } else if (!exec.is_null() && (name == "command" || name == "args")) {
      validate(value, Schema::list(Schema::string(), name == "command" ? 1 : 0), source_, name);
      words_.set(name, value);
      Doc& command = set_.set("command", Doc::array());
      for (const char* part : {"command", "args"})
        append_as_templates(words_.has(part) ? words_[part] : exec[part], command);
    } else {
      return false;
    }
    return true;
  }

  void set_option(const std::string& name, const Doc& value) {
    validate(value, options_schema().find(name)->schema, source_, name);
    merge_into(set_, Doc::object({{"options", Doc::object({{name, value}})}}));
  }

  void pass_over(const std::string& what, const Doc& where) {
    warnings_.push_back(fmt::format("{}: an override's {} has no effect: muster has no counterpart of it",
                                    place(source_, where.line()), what));
  }

  const Doc& spec_;
  std::string_view source_;
  Strings& warnings_;
  Doc set_ = Doc::object();
  Doc words_;
};

}  // namespace

Doc env_as_templates(const Doc& variables, std::string_view source, Strings& warnings) {
  Doc env = Doc::object();
  for (const Doc& variable : variables.items()) {
    if (variable["valueFrom"].is_null()) {
      env.set(variable["name"].text(), literal_template(variable["value"].text()));
    } else {
      warnings.push_back(fmt::format("{}: {} is not set: valueFrom needs Kubernetes",
                                     place(source, variable.line()), variable["name"].text()));
    }
  }
  return env;
}

void append_as_templates(const Doc& words, Doc& templates) {
  for (const Doc& word : words.items()) templates.push(literal_template(word.text()));
}

Doc translate_overrides(const Doc& spec, std::string_view source, Strings& warnings) {
  Doc translated = Doc::array();
  for (const Doc& override : spec["overrides"].items()) {
    translated.push(Doc::object({{"name", fmt::format("spec.overrides[{}]", translated.items().size())},
                                 {"when", override["when"]},
                                 {"set", OverrideTranslator(spec, source, warnings).translate(override)}}));
  }
  return translated;
}

}  // namespace muster
