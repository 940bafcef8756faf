#include "operator/runs/retests.h"

#include <algorithm>

#include "backends/kubernetes/blueprint.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "model/manifest/workload_run.h"
#include "operator/crd/definition.h"
#include "operator/runs/object_journal.h"
#include "operator/runs/planning.h"
#include "operator/runs/submission.h"
#include "run/plan/retest/retest.h"

namespace muster::runs {
namespace {

void for_each_run(const kube::Client& client, const char* kind, const kube::Selection& selection,
                  const std::function<void(Doc)>& visit) {
  for (const char* group : {crd::kGroup, crd::kNvcreGroup}) {
    try {
      client.for_each(crd::kind_of(kind, group), selection, visit);
    } catch (const kube::ApiError& error) {
      if (!error.not_found() && error.status != 403) throw;
    }
  }
}

bool is_of_workload_run(const Conviction& conviction) {
  return conviction.category.starts_with(kWorkloadRunCategory);
}

std::optional<Certification> convicting_request(const kube::Client& client, const Conviction& conviction) {
  std::optional<Certification> request;
  for_each_run(client, is_of_workload_run(conviction) ? "WorkloadRun" : "Certification",
               {.ns = conviction.ns, .fields = "metadata.name=" + conviction.run_name},
               [&](const Doc& resource) { request = read_resource(client, resource); });
  return request;
}

/// The conviction has every option but those that may hold a secret.
Certification certification_for(const Conviction& conviction, const std::optional<Certification>& original) {
  const ConvictingTest& test = *conviction.test;
  Certification request{.categories = {{.category = conviction.category,
                                        .options = read_options(test.options, "the conviction")}},
                        .manifest = Doc::object({{"apiVersion", crd::kind_of("Certification").api_version}})};
  const bool known = original && test.workflow < original->categories.size() &&
                     original->categories[test.workflow].category == conviction.category;
  if (known && original->manifest["spec"]["target"].has("taintSelectors")) {
    // The selectors say which taints the retest's pods tolerate.
    kube::at(request.manifest, {"spec", "target", "taintSelectors"}) =
        original->manifest["spec"]["target"]["taintSelectors"];
  }
  if (known) {
    request.fabric = original->fabric;
    request.counters = original->counters;
  }
  if (test.expected_model)
    kube::at(request.manifest, {"spec", "expectedInventory", "gpuProduct"}) = *test.expected_model;
  Options options = known ? effective_options(*original, original->categories[test.workflow]) : Options();
  for (const std::string& name : test.secret_options) {
    if (!options.contains(name)) {
      throw CouldNotTest(
          "the test of {0} needs the {1} of the Certification {2}/{3}, which is gone. Run that Certification "
          "again, or `muster convictions --release {0}`",
          conviction.name, name, conviction.ns, conviction.run_name);
    }
    request.categories[0].options[name] = options[name];
  }
  return request;
}

bool names_part(const Doc& resource, const std::string& name) {
  const std::optional<Conviction> retested = retest_asked_by(resource);
  if (retested)
    return retested->names(name) && resource["status"]["result"].text() == name_of(Outcome::kPassed);
  return std::ranges::any_of(resource["status"]["findings"].items(),
                             [&](const Doc& finding) { return finding["name"].text() == name; });
}

}  // namespace

std::optional<Conviction> retest_asked_by(const Doc& resource) {
  const Doc* text = resource["metadata"]["annotations"].find(kRetestAnnotation);
  if (text == nullptr) return std::nullopt;
  auto conviction = from_doc<Conviction>(parse_json(text->text(), kRetestAnnotation));
  // The retest runs on real nodes, even if the annotation says otherwise.
  conviction.made_up.clear();
  return conviction;
}

Doc retest_resource(const kube::Client& client, const Conviction& conviction,
                    const std::set<std::string>& avoided) {
  const std::optional<Certification> original = convicting_request(client, conviction);
  if (is_of_workload_run(conviction) && !original) {
    throw CouldNotTest("the test of {} is the WorkloadRun {}/{}, which is gone", conviction.name,
                       conviction.ns, conviction.run_name);
  }
  Certification request =
      is_of_workload_run(conviction) ? *original : certification_for(conviction, original);
  request.target.node_names = retest::candidates_for(conviction);
  std::erase_if(request.target.node_names,
                [&](const std::string& node) { return avoided.contains(node) && !conviction.names(node); });
  Doc resource = resource_for(request);
  resource.set("metadata",
               Doc::object({{"generateName", "retest-" + kube::dns_label(conviction.name, 40) + "-"},
                            {"namespace", conviction.ns}}));
  kube::at(resource, {"metadata", "annotations", kRetestAnnotation}) = to_json(to_doc(conviction));
  return resource;
}

history::Convictions convictions_in_results(const kube::Client& client, const std::string& ns,
                                            const std::string& name) {
  const auto age = [](const Doc& resource) { return resource["metadata"]["creationTimestamp"].text(); };
  Doc latest;
  for_each_run(client, "Certification", {.ns = ns}, [&](Doc resource) {
    if (age(resource) > age(latest) && names_part(resource, name)) latest = std::move(resource);
  });
  if (latest.is_null()) return {};
  JournalReader reader(kubernetes::site_of(latest));
  reader.read(client);
  if (!reader.run()) return {};
  history::Convictions found = history::convictions_of(*reader.run(), judge_run(*reader.run()));
  for (Conviction& one : found) one.ns = ns;
  return history::tests_of(found, name, "");
}

}  // namespace muster::runs
