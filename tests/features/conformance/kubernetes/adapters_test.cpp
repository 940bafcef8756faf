#include <atomic>
#include <csignal>

#include "base/files.h"
#include "clients/http/server.h"
#include "formats/doc/fields.h"
#include "gang_lab.h"
#include "played_scheduler.h"

namespace muster::test {
namespace {

/// Passes a call on to the API server, as if that had the native PodGroup. It ends each watch after a second.
HttpResponse with_native_api(const kube::Client& client, const HttpRequest& asked) {
  constexpr const char* kNativeApi = "scheduling.k8s.io/v1alpha2";
  kube::Request request{asked.method, replaced(asked.path, kNativeApi, kPlayedNativeApi), asked.query,
                        replaced(asked.body, kNativeApi, kPlayedNativeApi)};
  if (request.query.contains("watch")) request.query["timeoutSeconds"] = "1";
  try {
    return {.body = client.send(request)};
  } catch (const kube::ApiError& error) {
    return {error.status,
            to_json(Doc::object({{"kind", "Status"}, {"reason", error.reason}, {"message", error.what()}}))};
  }
}

class PlayedGangs : public GangLab {
 protected:
  /// A kubeconfig that leads to it.
  std::string through(const HttpServer& proxy) {
    return folder.write("proxy",
                        fmt::format("clusters: [{{name: c, cluster: {{server: 'http://127.0.0.1:{}'}}}}]\n"
                                    "contexts: [{{name: c, context: {{cluster: c}}}}]\ncurrent-context: c\n",
                                    proxy.port()));
  }

  /// Runs them all at once.
  std::vector<Ended> play(const std::vector<Scenario>& scenarios) {
    const PlayedScheduler scheduler(client(), scenarios);
    const HttpServer newer("127.0.0.1:0", [&](const auto& asked) { return with_native_api(client(), asked); },
                           {}, {.threads = 32});
    const std::string newer_config = through(newer);
    std::vector<std::future<Ended>> checks;
    for (const Scenario& scenario : scenarios) {
      const SchedulerAnswer& answer = scenario.answer;
      // KAI is the first to be looked for.
      Strings flags = {"--scheduler",       answer.name == "kai" ? "auto" : answer.scheduler,
                       "--scheduler-name",  kPlayed,
                       "--namespace-label", std::string(kPlayed) + "=" + answer.name};
      if (answer.subgroups) flags.emplace_back("--subgroups");
      if (answer.scheduler == "native") flags.push_back("--kubeconfig=" + newer_config);
      checks.push_back(check(flags));
    }
    std::vector<Ended> results;
    results.reserve(checks.size());
    for (auto& running : checks) results.push_back(running.get());
    return results;
  }

  static std::vector<Scenario> those_that(bool count) {
    std::vector<Scenario> scenarios;
    for (const SchedulerAnswer& answer : scheduler_answers()) {
      if (answer.discount.empty() == count) scenarios.push_back({answer});
    }
    return scenarios;
  }

  static SchedulerAnswer answer_named(const std::string& name) {
    return *std::ranges::find(scheduler_answers(), name, &SchedulerAnswer::name);
  }

  /// KAI, which writes the refusal that it should.
  static Scenario refusing(const std::string& name, decltype(Scenario::meddle) meddle) {
    Scenario scenario{scheduler_answers().at(0), std::move(meddle)};
    scenario.answer.name = name;
    return scenario;
  }
};

TEST_F(PlayedGangs, NoLookAlikeIsCredited) {
  const std::vector<Scenario> scenarios = those_that(false);
  const std::vector<Ended> results = play(scenarios);
  for (size_t i = 0; i < results.size(); ++i) {
    SCOPED_TRACE(scenarios[i].answer.name + "\n" + results[i].errors);
    EXPECT_EQ(results[i].status, 3);
    EXPECT_EQ(phase(results[i], 2)["reason"].text(), "NoRefusal");
    EXPECT_THAT(phase(results[i], 2)["message"].text(), HasSubstr(scenarios[i].answer.discount));
  }
}

TEST_F(PlayedGangs, EachSchedulersRefusalPassesUnlessThePodsBelieIt) {
  using Pods = std::vector<Doc>;
  const auto set_finalizer = [](const kube::Client& api, const kube::Key& pod, bool present) {
    api.set_finalizer(kube::kPods, pod, "muster.dev/test", present);
  };
  kube::Key stuck;
  std::vector<Scenario> scenarios = {
      // KAI has left its condition on a group that ran.
      refusing("bound", [](const kube::Client& api, const std::string&,
                           const Pods& pods) { PlayedScheduler::bind(api, pods[1]); }),
      // Coscheduling has bound one pod of a group now and then.
      refusing("race",
               [](const kube::Client& api, const std::string& gang, const Pods& pods) {
                 if (gang == "negative-2") PlayedScheduler::bind(api, pods[0]);
               }),
      refusing("bound-and-gone",
               [](const kube::Client& api, const std::string&, const Pods& pods) {
                 PlayedScheduler::bind(api, pods[2]);
                 api.remove(kube::kPods, kube::key_of(pods[2]), {.grace_seconds = 0});
               }),
      refusing("deleted", [](const kube::Client& api, const std::string&,
                             const Pods& pods) { api.remove(kube::kPods, kube::key_of(pods[0])); }),
      refusing("stuck",
               [&](const kube::Client& api, const std::string& gang, const Pods& pods) {
                 if (gang == "negative-2") set_finalizer(api, stuck = kube::key_of(pods[0]), true);
               }),
      refusing("straggler", {})};
  scenarios.back().leaves_one = true;
  std::ranges::copy(those_that(true), std::back_inserter(scenarios));
  const std::vector<Ended> results = play(scenarios);
  set_finalizer(client(), stuck, false);

  const std::vector<std::pair<Strings, std::string>> expected = {
      {{"negative-1-1 PartlyScheduled"}, "was bound to played-node"},
      {{"negative-2-0 PartlyScheduled"}, "was bound to played-node"},
      {{"negative-1-2 PartlyScheduled"}, "was bound to played-node"},
      {{}, "the pod negative-1-0 was deleted by somebody else"},
      {{}, "clean-up phase: the namespace " + stuck.ns + " is left"},
      {{"positive-0 PartlyScheduled"}, "its peer was not"}};
  for (size_t i = 0; i < results.size(); ++i) {
    SCOPED_TRACE(scenarios[i].answer.name + "\n" + results[i].errors);
    if (i >= expected.size()) {
      EXPECT_EQ(results[i].status, 0);
      EXPECT_EQ(results[i].json()["scheduler"].text(), scenarios[i].answer.scheduler);
      EXPECT_TRUE(is_cleared(results[i]));
      continue;
    }
    EXPECT_EQ(results[i].status, expected[i].first.empty() ? 3 : 1);
    EXPECT_EQ(results[i].named("findings"), expected[i].first);
    EXPECT_THAT(results[i].json()["summary"].text(), HasSubstr(expected[i].second));
  }
}

TEST_F(PlayedGangs, CoschedulingMayOverwriteItsRefusalAndKaiMayDropTheDelay) {
  const std::vector<Ended> results = play(
      {{.answer = answer_named("coscheduling"), .afterwards = answer_named("coscheduling-backoff")},
       refusing("older", [](const kube::Client& api, const std::string& gang, const std::vector<Doc>& pods) {
         api.patch({"scheduling.run.ai/v2alpha2", "PodGroup", "podgroups"}, {kube::key_of(pods[0]).ns, gang},
                   parse_json(R"({"spec": {"preemptionDelay": null}})", "a patch"));
       })});
  for (const Ended& ended : results) EXPECT_EQ(ended.status, 0) << ended.errors;
  EXPECT_THAT(to_json(results[1].json()["warnings"]), HasSubstr("drops preemptionDelay"));
}

TEST_F(PlayedGangs, NoSchedulerIsAccusedOfBindingPodsThatAdmissionHasAltered) {
  const PlayedScheduler scheduler(
      client(),
      {refusing("altered", [](const kube::Client& api, const std::string&, const std::vector<Doc>& pods) {
        PlayedScheduler::bind(api, pods[0]);
      })});
  const HttpServer mutating("127.0.0.1:0",
                            [&](HttpRequest asked) {
                              asked.body = replaced(asked.body, R"("affinity")", R"("dropped")");
                              return with_native_api(client(), asked);
                            },
                            {}, {.threads = 8});
  const Ended ended = check({"--scheduler", "kai", "--scheduler-name", kPlayed, "--namespace-label",
                             std::string(kPlayed) + "=altered", "--kubeconfig", through(mutating)})
                          .get();
  EXPECT_EQ(ended.status, 3) << ended.errors;
  EXPECT_THAT(ended.json()["summary"].text(), HasSubstr("its node affinity was dropped"));
}

TEST_F(PlayedGangs, AKillDuringTheCleanUpLeavesNothing) {
  std::atomic<pid_t> victim = 0;
  const HttpServer proxy("127.0.0.1:0",
                         [&](const HttpRequest& asked) -> HttpResponse {
                           const pid_t pid = asked.method == "DELETE" ? victim.exchange(0) : 0;
                           if (pid == 0) return with_native_api(client(), asked);
                           kill(pid, SIGKILL);
                           return {503, ""};
                         },
                         {}, {.threads = 8});
  const pid_t pid = start(
      gang_words({"--scheduler", "default", "--scheduler-name", "absent", "--kubeconfig", through(proxy)}));
  const std::string sandbox = kube::key_of(await_members("positive").at(0)).ns;
  victim = pid;
  kill(pid, SIGINT);
  finish();
  EXPECT_EQ(victim, 0);
  EXPECT_TRUE(eventually([&] { return is_cleared(sandbox); }));
}

TEST_F(PlayedGangs, TheRightsToSecretsAndQueuesAreAskedForFirst) {
  const PlayedScheduler scheduler(client(), {});
  const Ended ended =
      check({"--scheduler", "kueue", "--image-pull-secret", "key", "--kubeconfig", acting_as("nobody")})
          .get();
  EXPECT_THAT(ended.json()["summary"].text(), HasSubstr("get the secret " + ns + "/key; list clusterqueues"));
}

TEST_F(PlayedGangs, TheKaiExamplesCommandPassesWithTheRightsThatItGrants) {
  const PlayedScheduler scheduler(client(), {refusing("example", {})});
  const std::string example =
      replaced(read_file(source_path("examples/conformance-kai.yaml")), "muster-conformance", ns);
  const std::vector<Doc> objects = parse_yaml(example, "the example");
  for (const Doc& object : objects)
    kubectl({"apply", object["kind"].text() == "Job" ? "--dry-run=server" : "--dry-run=none", "-f", "-"},
            to_json(object));
  const Doc& pod = objects.back()["spec"]["template"]["spec"];
  Strings words = from_doc<Strings>(pod["containers"].items().at(0)["command"]);
  words.insert(
      words.end(),
      {"--scheduler-name", kPlayed, "--namespace-label", std::string(kPlayed) + "=example", "--window", "1s",
       "--kubeconfig", acting_as("system:serviceaccount:" + ns + ":" + pod["serviceAccountName"].text())});
  const Ended ended = run(words);
  kubectl({"delete", "clusterrole,clusterrolebinding", "muster-gang-check"});
  EXPECT_EQ(ended.status, 0) << ended.output << ended.errors;
  EXPECT_THAT(ended.output, HasSubstr("**Result: PASS**"));
}

}  // namespace
}  // namespace muster::test
