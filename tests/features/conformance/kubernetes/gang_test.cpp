#include <fmt/core.h>

#include <csignal>

#include "base/files.h"
#include "gang_lab.h"

namespace muster::test {
namespace {

bool is_bound(const Doc& pod) { return pod["spec"].has("nodeName"); }

TEST_F(GangLab, KubeSchedulerAloneFailsByThePodsThatItBound) {
  // A window that the test would not outlive, were the failure not at once.
  const Ended ended =
      check({"--scheduler", "default", "--window", "1h", "--evidence", folder.path("evidence")}).get();
  ASSERT_EQ(ended.status, 1) << ended.output << ended.errors;
  EXPECT_EQ(phase(ended, 1)["result"].text(), "passed");
  const Doc report = ended.json();
  const Doc& finding = report["findings"].items().at(0);
  EXPECT_EQ(finding["kind"].text(), "pod");
  EXPECT_THAT(finding["name"].text(), testing::StartsWith("negative-1-"));
  EXPECT_THAT(finding["message"].text(), testing::ContainsRegex("was bound to n[1-6]"));
  EXPECT_LT(std::ssize(report["findings"].items()), report["sizing"]["members"].integer());
  for (const char* file : {"gang-scheduling.md", "e2e.log", "ctrf.json", "junit.xml"}) {
    const std::string text = read_file(folder.path("evidence/") + file);
    for (const std::string& part : {finding["name"].text(), std::string("positive-1 on n"),
                                    std::string("fitIfEmpty"), std::string("preemptionPolicy: Never")})
      EXPECT_THAT(text, HasSubstr(part)) << file;
  }
  EXPECT_TRUE(is_cleared(ended));
}

TEST_F(GangLab, ObstaclesAreNamedAndBlameNobody) {
  kubectl({"cordon", "n1"});
  kubectl({"taint", "node", "n2", "team=a:NoSchedule"});

  const std::vector<std::pair<Strings, std::string>> cases = {
      {{"--scheduler", "default", "--kubeconfig", acting_as("nobody")},
       "missing: list nodes; create, get, delete namespaces;"},
      {{"--scheduler", "native"}, "native is not installed"},
      {{"--scheduler", "default", "--hosts", "n[1-2]"},
       "no node is schedulable: 1 node cordoned, 1 node tainted team"},
      {{"--scheduler", "default", "--hosts", "n2", "--tolerate", "team", "--scheduler-name", "absent",
        "--timeout", "5s"},
       "0 of 2 members bound: the scheduler said nothing"},
      {{"--scheduler", "default", "--image", "Not An Image"}, "InvalidImageName"}};
  std::vector<std::future<Ended>> checks;
  checks.reserve(cases.size());
  for (const auto& [flags, cause] : cases) checks.push_back(check(flags));
  for (size_t i = 0; i < cases.size(); ++i) {
    const Ended ended = checks[i].get();
    SCOPED_TRACE(ended.errors);
    EXPECT_EQ(ended.status, 3);
    EXPECT_THAT(ended.json()["summary"].text(), HasSubstr(cases[i].second));
    EXPECT_THAT(ended.named("findings"), IsEmpty());
    EXPECT_EQ(phase(ended, 2)["result"].text(), "not-run");
    EXPECT_TRUE(i < 3 ? phase(ended, 3)["message"].text() == "nothing had been created" : is_cleared(ended));
  }
}

TEST_F(GangLab, NothingIsLeftAfterAnInterruptOrAKill) {
  for (const int signal : {SIGINT, SIGKILL}) {
    const pid_t pid = start(gang_words({"--scheduler", "default", "--scheduler-name", "absent"}));
    const Doc pod = await_members("positive").at(0);
    EXPECT_EQ(pod["spec"]["preemptionPolicy"].text(), "Never");
    EXPECT_LT(pod["spec"]["priority"].integer(), 0);
    kill(pid, signal);
    const Ended ended = finish();
    if (signal == SIGINT) {
      EXPECT_EQ(ended.status, 3) << ended.errors;
      EXPECT_THAT(ended.json()["summary"].text(), HasSubstr("interrupted (SIGINT)"));
    }
    EXPECT_TRUE(eventually([&] { return is_cleared(kube::key_of(pod).ns); })) << signal;
  }
}

TEST_F(GangLab, CleanTakesOnlyWhatAnExpiredCheckHasLeft) {
  const std::string expired = "muster-gang-old-" + ns;
  const std::string running = "muster-gang-new-" + ns;
  for (const auto& [name, expires] :
       {std::pair(expired, current_time() - 1h), {running, current_time() + 1h}}) {
    Doc left = kube::new_object(kube::kNamespaces, {"", name});
    kube::at(left, {"metadata", "labels", "muster.dev/conformance"}) = "gang";
    kube::at(left, {"metadata", "annotations", "muster.dev/expires"}) = format_time(expires);
    client().create(kube::kNamespaces, left);
  }
  EXPECT_EQ(muster({"conformance", "clean", "-n", ns}).status, 2);
  EXPECT_FALSE(is_cleared(ns));
  EXPECT_EQ(muster({"conformance", "clean"}).status, 0);
  EXPECT_TRUE(is_cleared(expired));
  EXPECT_FALSE(is_cleared(running));
  EXPECT_EQ(muster({"conformance", "clean", "-n", running}).status, 0);
  EXPECT_TRUE(is_cleared(running));
}

TEST_F(GangLab, OurGatePassesButNotOnceItHasStopped) {
  install_crds();
  start_operator({"--watch-namespace", ""});
  const Ended passed = check({"--scheduler", "muster"}).get();
  ASSERT_EQ(passed.status, 0) << passed.errors;
  const Doc negative = phase(passed, 2);
  EXPECT_EQ(std::ssize(negative["members"].items()), 2 * passed.json()["sizing"]["members"].integer());
  for (const Doc& member : negative["members"].items()) EXPECT_EQ(member["node"].text(), "");
  EXPECT_THAT(passed.output, HasSubstr("reason: DoesNotFit"));
  EXPECT_TRUE(is_cleared(passed));

  // Should the operator get a refusal in before it dies, the second submission still finds it gone.
  std::future<Ended> running = check({"--scheduler", "muster", "--window", "15s"});
  ASSERT_TRUE(eventually([&] { return std::ranges::count_if(await_members("positive"), is_bound) == 2; }));
  kill_operator();
  const Ended stopped = running.get();
  EXPECT_EQ(stopped.status, 3) << stopped.errors;
  EXPECT_EQ(phase(stopped, 1)["result"].text(), "passed");
  EXPECT_EQ(phase(stopped, 2)["reason"].text(), "NoRefusal");
  EXPECT_TRUE(is_cleared(stopped));
}

TEST_F(GangLab, ACertificationIncludesItWhereTheAdminAllows) {
  install_crds();
  start_operator({"--watch-namespace", "", "--allow-privileged", ns});
  const auto certify_with = [&](const std::string& scheduler, const std::string& where) {
    const std::string manifest = fmt::format(R"(
apiVersion: muster.dev/v1alpha1
kind: Certification
metadata: {{name: {0}}}
spec:
  target: {{nodeNames: [n2, n3]}}
  categories:
  - {{domain: scheduling, variant: gang, options: {{window: 3s, image: "{1}", gangScheduler: {{schedulerName: {0}}}}}}}
)",
                                             scheduler, kBusybox);
    return muster({"certify", "-", "--backend", "kubernetes", "-n", where, "-o", "json"}, manifest);
  };
  const Ended refused = certify_with("muster", make_namespace());
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.output + refused.errors, HasSubstr("--allow-privileged"));

  const Ended passed = certify_with("muster", ns);
  EXPECT_EQ(passed.status, 0) << passed.output << passed.errors;
  EXPECT_THAT(kubectl({"get", "configmap", "-l", "muster.dev/evidence=gang", "-o",
                       R"(jsonpath={.items[-1].data.gang-scheduling\.md})"}),
              HasSubstr("**Result: PASS**"));

  const Ended failed = certify_with("default-scheduler", ns);
  ASSERT_EQ(failed.status, 1) << failed.output << failed.errors;
  const Doc finding = failed.json()["findings"].items().at(0);
  EXPECT_EQ(finding["kind"].text(), "pod");
  EXPECT_THAT(finding["message"].text(), testing::ContainsRegex("was bound to n[23]"));
  EXPECT_THAT(failed.json()["failedNodes"].items(), IsEmpty());
}

}  // namespace
}  // namespace muster::test
