#include "operator/runs/schedules.h"

#include <fmt/core.h>

#include "base/files.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "operator/runs/lab/runs_lab.h"

namespace muster::test {
namespace {

constexpr const char* kQuickCheck =
    "maxBytes: 1K, categories: [{domain: communication, variant: cpu-all-reduce}]";
constexpr const char* kEndlessCheck =
    "duration: 1h, maxBytes: 1K, categories: [{domain: stress, variant: cpu-burn-in}]";

class Scheduled : public RunsInLab {
 protected:
  /// Daily, at a minute that has just passed.
  std::string spec_of(const std::string& nodes, const std::string& more) const {
    const std::string time = format_time(now_ - 1min);
    return fmt::format("schedule: '{} {} * * *', target: {{nodeNames: [{}]}}, {}", time.substr(14, 2),
                       time.substr(11, 2), nodes, more);
  }

  /// Makes that time come, and gives the name of the last check, if any.
  std::string fire(const std::string& name) {
    await_phase("Certification", name, {"Scheduled"});
    Doc patch;
    kube::at(patch, {"status", "schedule", "lastTime"}) = format_time(now_ - 1h);
    client().patch(kind, {ns, name}, patch, kube::Patch::kMerge, "status");
    return await_times(
               name,
               [&](const Doc& times) { return times["lastTime"].text() > format_time(now_ - 1h); })["lastRun"]
        .text();
  }

  Doc await_times(const std::string& name, const std::function<bool(const Doc&)>& holds) const {
    return await_object(kind, {ns, name}, [&](const Doc& parent) {
      return holds(parent["status"]["schedule"]);
    })["status"]["schedule"];
  }

  void start_pod(const std::string& in_namespace, const std::string& name, const std::string& placement) {
    Doc pod = kube::new_object(kube::kPods, {in_namespace, name});
    pod.set("spec",
            parse_yaml(fmt::format("{{{}, containers: [{{name: a, image: '{}', command: [sleep, '9999']}}]}}",
                                   placement, kBusybox),
                       name)
                .at(0));
    client().create(kube::kPods, pod);
  }

  void expect_to_give_way(const std::string& name, const std::function<void()>& disturb, const char* words) {
    const std::string check = fire(name);
    ASSERT_TRUE(in_time([&] { return leftovers(name).size() == 3; }));
    disturb();
    const Doc status = await_end(check, "Certification");
    EXPECT_EQ(status["holds"].text(), "Failed CouldNotTest");
    EXPECT_THAT(status["summary"].text(), HasSubstr(words));
    EXPECT_THAT(status["findings"].items(), IsEmpty());
    EXPECT_THAT(leftovers(name), IsEmpty());
  }

  const kube::Kind kind = crd::kind_of("Certification");

 private:
  Time now_ = current_time();
};

TEST_F(Scheduled, ChecksTakeIdleNodesAndGiveWay) {
  const std::string tenant = make_namespace();
  install_chart();
  start_pod(tenant, "busy", "nodeName: n1");
  // Its pull secret is one of the things that the operator's own account may not ask for.
  write_file(folder.path("nightly.yaml"),
             fmt::format("{{metadata: {{name: nightly}}, spec: {{{}, imagePullSecrets: [{{name: pull}}]}}}}",
                         spec_of("n1, n2, n3", kQuickCheck)));
  const Ended submitted = muster({"certify", folder.path("nightly.yaml"), "--backend", "kubernetes"});
  ASSERT_EQ(submitted.status, 0) << submitted.errors;
  EXPECT_THAT(submitted.errors, testing::AllOf(HasSubstr("Its next time is"), Not(HasSubstr("warning"))));
  const std::string check = fire("nightly");
  EXPECT_EQ(to_json(client().get(kind, {ns, check})["spec"]["target"]["nodeNames"]), R"(["n2","n3"])");
  EXPECT_EQ(fire("nightly"), check);

  create("Certification", "crowded", spec_of("n1", kQuickCheck));
  EXPECT_EQ(fire("crowded"), "");
  EXPECT_THAT(kubectl({"get", "events", "--field-selector", "involvedObject.name=crowded"}),
              HasSubstr("no targeted node is idle"));
  create("Certification", "wrong", fmt::format("schedule: often, {}", kQuickCheck));
  EXPECT_EQ(await_end("wrong", "Certification")["holds"].text(), "Failed InvalidSpec");

  const Doc times = await_times("nightly", [](const Doc& seen) { return seen.has("lastResult"); });
  EXPECT_EQ(times["lastResult"].text(), "passed");
  EXPECT_GT(times["nextTime"].text(), format_time(current_time() + 23h));
  EXPECT_EQ(muster({"report", "nightly", "--backend", "kubernetes"}).status, 0);

  create("Certification", "landing", spec_of("n5, n6", kEndlessCheck));
  expect_to_give_way(
      "landing", [&] { start_pod(tenant, "lands", "nodeName: n6"); }, "gave way to a pod on n6");
  create("Certification", "waiting", spec_of("n4, n5", kEndlessCheck));
  expect_to_give_way(
      "waiting", [&] { start_pod(tenant, "waits", "nodeSelector: {absent: label}"); },
      "a pod that could not be scheduled");

  kubectl({"create", "rolebinding", "certifier", "--clusterrole=muster-certifier", "--user=certifier"});
  const auto submit = [&](const char* more) {
    return run(
        {"kubectl", "create", "--dry-run=server", "--as=certifier", "-f", "-"},
        fmt::format(
            "apiVersion: muster.dev/v1alpha1\nkind: Certification\nmetadata: {{name: own}}\nspec: {{{}, {}}}",
            spec_of("n1", kQuickCheck), more));
  };
  EXPECT_TRUE(eventually([&] { return submit("gangScheduler: {schedulerName: any}").status == 0; }));
  for (const char* borrowed :
       {"gangScheduler: {schedulerName: any, queueLabelKey: app}", "imagePullSecrets: [{name: pull}]"})
    EXPECT_THAT(submit(borrowed).errors, HasSubstr("only whoever may create pods"));
}

TEST_F(Scheduled, PausingHaltsTheCheckAndOldChecksAreRemoved) {
  install_chart();
  create("Certification", "paused", spec_of("n2, n3", kEndlessCheck));
  expect_to_give_way(
      "paused",
      [&] {
        kubectl({"annotate", "certification.muster.dev/paused", "muster.dev/stop=for now"});
      },
      "its schedule was paused");
  const Doc parent = client().get(kind, {ns, "paused"});
  const auto checks = [&] {
    Strings names;
    for (const Doc& check : client().list(kind, {ns, runs::kScheduleLabel}))
      names.push_back(kube::key_of(check).name);
    return names;
  };
  const std::string halted = checks().at(0);

  // Four earlier ones, which end at once for their category, and blame no node.
  Strings earlier;
  for (int days = 4; days > 0; --days) {
    Doc check = runs::scheduled_check(parent, current_time() - days * 24h, {"n2"});
    kube::at(check, {"spec", "categories"}) =
        Doc::array({Doc::object({{"domain", "absent"}, {"variant", "absent"}})});
    earlier.push_back(kube::key_of(client().create(kind, check)).name);
  }
  for (size_t i = 2; i < earlier.size(); ++i) await_end(earlier[i], "Certification");
  EXPECT_TRUE(in_time([&] {
    EXPECT_EQ(fire("paused"), halted);
    return checks().size() <= 3;
  }));
  Strings kept(earlier.begin() + 2, earlier.end());
  kept.push_back(halted);
  EXPECT_EQ(checks(), kept);
}

}  // namespace
}  // namespace muster::test
