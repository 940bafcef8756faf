#include "model/manifest/workload_run.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "logs/log_profile.h"
#include "logs/metrics.h"
#include "model/manifest/workload_overrides.h"

namespace muster {
namespace {

/// Builds the catalog entry that stands for a WorkloadRun.
class WorkloadRunReader {
 public:
  WorkloadRunReader(const Doc& spec, const std::vector<Doc>& siblings, std::string_view source)
      : spec_(spec), siblings_(siblings), source_(source) {}

  Certification read() {
    run_.target = from_doc<Target>(spec_["target"]);
    run_.prefers_gpu_nodes = spec_["target"].is_null();
    run_.deadline = from_doc<std::optional<Duration>>(spec_["deadline"]);
    read_settings();
    read_framework();
    read_grouping();
    read_measurements();
    read_config();
    read_mounts();
    read_pod();
    // What the user wrote wins over the platform's settings, and the user's overrides over both.
    Doc own = Doc::object({{"env", env_as_templates(spec_["env"], source_, run_.warnings_without_containers)},
                           {"options", settings_}});
    if (!spec_["image"].is_null()) own.set("image", spec_["image"]);
    Doc overrides = Doc::array({Doc::object({{"name", "spec"}, {"set", std::move(own)}})});
    const Doc translated = translate_overrides(spec_, source_, run_.warnings);
    for (const Doc& override : translated.items()) overrides.push(override);
    run_.categories.push_back({.category = kWorkloadRunCategory,
                               .origin = place(source_, spec_.line()),
                               .definition = std::move(entry_),
                               .overrides = std::move(overrides)});
    return std::move(run_);
  }

 private:
  /// Those that an override may change are the entry's settings; the others are options, as in a
  /// Certification.
  void read_settings() {
    for (const Doc* record : {&spec_, &spec_["orchestration"], &spec_["checkpoint"]})
      run_.options.merge(read_options(*record, source_));
    for (const char* name : {"env", "image", "volumes", "volumeMounts", "initContainers"})
      run_.options.erase(name);
    settings_ = Doc::object({{"timeoutPerJob", "24h"}});
    for (const char* name : {"repeatCount", "maxConcurrent", "timeoutPerJob"}) {
      if (auto option = run_.options.extract(name)) settings_.set(name, std::move(option.mapped().value));
    }
    if (!spec_["checkpoint"].is_null()) settings_.set("enableCheckpoint", true);
    if (!spec_["initContainers"].is_null())
      warn_without_containers(spec_["initContainers"],
                              "initContainers are not run: this backend runs no containers");
  }

  void read_framework() {
    const auto& [kind, framework] = *std::ranges::find_if(
        spec_["framework"].members(), [](const Doc::Member& member) { return !member.value.is_null(); });
    Doc words = framework["command"];
    if (kind == "mpi") {
      words.push(framework["binary"]);
      settings_.set("mpirunPath", framework["mpirunPath"].is_null() ? "mpirun" : framework["mpirunPath"]);
      append_as_templates(framework["mpiArgs"], entry_.set("mpiArgs", Doc::array()));
      accepts_.emplace_back("mpirunPath");
    } else if (kind == "torch") {
      words = framework["module"].is_null() ? Doc::array({"torchrun", framework["script"]})
                                            : Doc::array({"torchrun", "-m", framework["module"]});
    }
    Doc& command = entry_.set("command", Doc::array());
    append_as_templates(words, command);
    append_as_templates(framework["args"], command);
    entry_.set("launch", kind);
    entry_.set("device", "any");
    Doc& env = entry_.set("env", Doc::object({{"NCCL_MNNVL_ENABLE", "${enableMNNVL ? 1 : 0}"}}));
    if (kind != "torch") return;
    // Steps are timed, and stalls noticed, as the lines arrive.
    env.set("PYTHONUNBUFFERED", "1");
    // The Flight Recorder, under its present name and its earlier one. A time-out then makes every rank
    // speak.
    env.set("TORCH_FR_BUFFER_SIZE", "2000");
    env.set("TORCH_NCCL_TRACE_BUFFER_SIZE", "2000");
    env.set("TORCH_NCCL_DUMP_ON_TIMEOUT", "1");
  }

  void read_grouping() {
    const Doc& size = spec_["numNodes"];
    const std::string scale = spec_["orchestration"]["testScale"].text();
    entry_.set("scales", Doc::array({"full-scale", "intra-node", "intra-rack"}));
    if (scale.starts_with("intra-")) {
      if (scale == "intra-rack" || size.integer() > 1)
        warn(size, fmt::format("numNodes has no effect: testScale {} decides the groups", scale));
      return;
    }
    run_.options["nodesPerJob"] = {size, place(source_, size.line())};
    entry_.set("size", Doc::object({{"exact", true}}));
    if (spec_["orchestration"]["placement"].text() == "Unpinned")
      run_.any_nodes = static_cast<int>(size.integer());
  }

  /// A threshold asks for its measurement even where the manifest does not.
  void read_measurements() {
    const Strings bandwidth = {std::string(kBusBandwidth), std::string(kAlgBandwidth)};
    const Strings training = {std::string(kGoodput), std::string(kStepTime), std::string(kTrainingFlops)};
    const auto wanted = [&](const char* block, const Strings& metrics) {
      return !spec_[block].is_null() || std::ranges::any_of(metrics, [&](const std::string& metric) {
        return !spec_["thresholds"][metric].is_null();
      });
    };
    Strings metrics;
    if (wanted("bandwidthMeasurement", bandwidth)) {
      metrics = bandwidth;
      entry_.set("output", "nccl-tests");
      entry_.set("logProfile", profile_name(spec_["bandwidthMeasurement"]["logProfileRef"]));
    }
    if (wanted("goodputMeasurement", training) || !spec_["stallMultiplier"].is_null() ||
        spec_["checkpoint"]["maxRestarts"].integer() > 0) {
      const bool second = !metrics.empty();
      metrics.insert(metrics.end(), training.begin(), training.end());
      entry_.set(second ? "secondOutput" : "output", "training");
      entry_.set(second ? "secondLogProfile" : "logProfile",
                 profile_name(spec_["goodputMeasurement"]["logProfileRef"]));
      if (const Doc& interval = spec_["goodputMeasurement"]["sampleInterval"]; !interval.is_null())
        settings_.set("sampleInterval", interval);
      accepts_.insert(accepts_.end(), {"stallMultiplier", "startupStallTimeoutSeconds", "maxRestarts",
                                       "enableCheckpoint", "sampleInterval"});
    }
    entry_.set("metrics", to_doc(metrics));
    entry_.set("accepts", to_doc(accepts_));
  }

  Doc profile_name(const Doc& reference) const {
    Strings names = built_in_log_profile_names();
    for (const Doc& sibling : siblings_) {
      if (sibling["kind"].text() == "LogProfile") names.push_back(sibling["metadata"]["name"].text());
    }
    if (reference.is_null() || contains(names, reference.text())) return reference;
    throw InvalidInput(
        "{}: unknown LogProfile '{}'; {}. Your own go in the same file, or in --log-profile FILE",
        place(source_, reference.line()), reference.text(), suggest(reference.text(), names));
  }

  void read_config() {
    const Doc& reference = spec_["config"]["configMapRef"]["name"];
    entry_.set("config", spec_["config"]["inline"]);
    if (reference.is_null()) return;
    const auto found = std::ranges::find_if(siblings_, [&](const Doc& sibling) {
      return sibling["kind"].text() == "ConfigMap" && sibling["metadata"]["name"].text() == reference.text();
    });
    if (found == siblings_.end())
      return warn_without_containers(
          reference,
          fmt::format("/config is empty: put the ConfigMap {} in the same file", reference.text()));
    const Schema& config = workload_run_schema().find("spec")->schema.find("config")->schema;
    validate((*found)["data"], config.find("inline")->schema, source_, "data");
    entry_.set("config", (*found)["data"]);
  }

  void read_mounts() {
    Doc& mounts = entry_.set("mounts", Doc::object());
    for (const Doc& mount : spec_["volumeMounts"].items()) {
      const auto volume = std::ranges::find(spec_["volumes"].items(), mount["name"].text(),
                                            [](const Doc& item) { return item["name"].text(); });
      std::string path = mount["mountPath"].text();
      while (path.ends_with('/')) path.pop_back();
      if (volume == spec_["volumes"].items().end() || !path.starts_with('/')) {
        throw InvalidInput(
            "{}: a volumeMount needs the name of one of the volumes, and an absolute mountPath",
            place(source_, mount.line()));
      }
      const std::string host_path = (*volume)["hostPath"]["path"].text();
      if (!host_path.empty()) {
        mounts.set(path, !mount["subPath"].is_null()
                             ? fmt::format("{}/{}", host_path, mount["subPath"].text())
                             : host_path);
      } else if (!volume->has("emptyDir")) {
        warn_without_containers(
            mount, fmt::format("the volume {} needs Kubernetes; here the workload sees the node's own {}",
                               mount["name"].text(), path));
      } else if (path != "/dev/shm" && path != "/tmp") {
        mounts.set(path, "");
      }
    }
  }

  void read_pod() {
    Doc pod;
    for (const char* list : {"volumes", "volumeMounts", "initContainers"}) {
      if (!spec_[list].is_null()) pod.set(list, spec_[list]);
    }
    Doc referring;
    for (const Doc& variable : spec_["env"].items()) {
      if (!variable["valueFrom"].is_null()) referring.push(variable);
    }
    if (!referring.is_null()) pod.set("env", std::move(referring));
    if (const Doc& name = spec_["config"]["configMapRef"]["name"];
        !name.is_null() && entry_["config"].is_null())
      pod.set("configMap", name.text());
    entry_.set("pod", std::move(pod));
  }

  void warn_without_containers(const Doc& where, const std::string& text) {
    run_.warnings_without_containers.push_back(fmt::format("{}: {}", place(source_, where.line()), text));
  }

  void warn(const Doc& where, const std::string& text) {
    run_.warnings.push_back(fmt::format("{}: {}", place(source_, where.line()), text));
  }

  const Doc& spec_;
  const std::vector<Doc>& siblings_;
  std::string_view source_;
  Certification run_{.name = "workload"};
  Doc entry_;
  Doc settings_;
  Strings accepts_ = {"enableMNNVL"};
};

}  // namespace

Certification read_workload_run(const Doc& manifest, const std::vector<Doc>& siblings,
                                std::string_view source) {
  validate(manifest, workload_run_schema(), source);
  return WorkloadRunReader(manifest["spec"], siblings, source).read();
}

}  // namespace muster
