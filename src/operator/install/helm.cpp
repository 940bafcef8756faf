#include "operator/install/helm.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/temporary_folder.h"
#include "formats/doc/parse.h"

namespace muster::install {
namespace {

namespace fs = std::filesystem;

/// The chart's files, in a folder that goes with this object.
class UnpackedChart {
 public:
  UnpackedChart() {
    for (const auto& [name, text] : chart_files()) {
      const fs::path path = fs::path(folder()) / name;
      fs::create_directories(path.parent_path());
      write_file(path, text);
    }
  }

  const std::string& folder() const { return folder_.path(); }

 private:
  TemporaryFolder folder_{"muster-chart"};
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
  if (!release.cluster.as_user.empty()) words.push_back("--kube-as-user=" + release.cluster.as_user);
  for (const std::string& group : release.cluster.as_groups) words.push_back("--kube-as-group=" + group);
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

std::string render_upgrade(const Release& release, const Strings& values) {
  const UnpackedChart chart;
  const Doc planned =
      parse_json(run_helm<InvalidInput>(release,
                                        {"upgrade", release.name, chart.folder(), "--reset-then-reuse-values",
                                         "--dry-run=server", "--output=json"},
                                        values),
                 "helm's output");
  std::string objects = planned["manifest"].text();
  for (const Doc& hook : planned["hooks"].items()) objects += "---\n" + hook["manifest"].text() + "\n";
  return objects;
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
