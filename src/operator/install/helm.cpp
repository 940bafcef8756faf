#include "operator/install/helm.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"

namespace muster::install {
namespace {

namespace fs = std::filesystem;

/// The chart's files, in a folder that goes with this object.
class UnpackedChart {
 public:
  UnpackedChart() : folder_(fs::temp_directory_path() / "muster-chart-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw_system_error("cannot make a folder for the chart");
    for (const auto& [name, text] : chart_files()) {
      const fs::path path = fs::path(folder_) / name;
      fs::create_directories(path.parent_path());
      write_file(path, text);
    }
  }
  ~UnpackedChart() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }
  UnpackedChart(const UnpackedChart&) = delete;
  UnpackedChart& operator=(const UnpackedChart&) = delete;

  const std::string& folder() const { return folder_; }

 private:
  std::string folder_;
};

template <class Failure>
std::string run_helm(const Release& release, Strings words, const Strings& values) {
  if (!find_program("helm")) throw CouldNotTest("this needs helm, 3.14 or later, on the PATH");
  words.insert(words.begin(), "helm");
  words.insert(words.end(), values.begin(), values.end());
  words.push_back("--namespace=" + release.cluster.ns);
  words.push_back("--timeout=" + format_duration(release.timeout));
  if (!release.cluster.file.empty()) words.push_back("--kubeconfig=" + release.cluster.file);
  if (!release.cluster.context.empty()) words.push_back("--kube-context=" + release.cluster.context);
  // Helm's limit is for each of its steps.
  const ProcessResult result = run_process({.words = words}, release.timeout * 3 + std::chrono::minutes(1));
  if (result.timed_out) throw CouldNotTest("helm did not end in time");
  if (!result.status.ok()) throw Failure(fmt::format("helm {}: {}", words[1], trim(result.errors)));
  return result.output;
}

}  // namespace

std::string render_chart(const Release& release, const Strings& values) {
  const UnpackedChart chart;
  return run_helm<InvalidInput>(release,
                                {"template", release.name, chart.folder(),
                                 "--api-versions=admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy"},
                                values);
}

void install_chart(const Release& release, const Strings& values) {
  // An upgrade may have its image from before.
  Strings trial = values;
  trial.emplace_back("--set-string=image=any");
  render_chart(release, trial);
  const UnpackedChart chart;
  run_helm<CouldNotTest>(release,
                         {"upgrade", "--install", release.name, chart.folder(), "--create-namespace",
                          "--wait", "--reset-then-reuse-values"},
                         values);
}

void uninstall_chart(const Release& release) {
  // Helm 4's --wait at times gives up at once on an object that is still terminating.
  run_helm<CouldNotTest>(release, {"uninstall", release.name, "--cascade=foreground"}, {});
}

}  // namespace muster::install
