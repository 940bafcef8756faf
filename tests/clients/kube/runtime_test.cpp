#include <gmock/gmock.h>

#include "base/text.h"
#include "clients/http/server.h"
#include "clients/kube/controller.h"
#include "clients/kube/object.h"
#include "formats/doc/parse.h"
#include "formats/doc/yaml_writer.h"
#include "operator/crd/gauges.h"
#include "support/refusal.h"
#include "support/waiting.h"

namespace muster::kube {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(WorkQueue, AKeyWaitsOnceAndIsWithOneWorkerAtATime) {
  WorkQueue queue;
  const Key a{"", "a"};
  const Key b{"", "b"};
  queue.add(a, 1h);
  queue.add(a);
  queue.add(a, 2h);
  EXPECT_EQ(queue.size(), 1);
  EXPECT_EQ(queue.take({}), a);
  queue.add(a);
  queue.add(b, 5ms);
  EXPECT_EQ(queue.take({}), b);
  queue.done(a, false);
  EXPECT_EQ(queue.take({}), a);
  queue.done(a, false);
  queue.done(b, false);
  EXPECT_EQ(queue.size(), 0);
}

TEST(Controller, AFailedReconciliationComesAgainAndIsCounted) {
  Metrics metrics;
  std::atomic<int> calls = 0;
  Controller controller(
      "trial",
      [&](const Key&) -> std::optional<Duration> {
        if (++calls == 1) throw ApiError(409, "Conflict", "changed");
        if (calls == 2) throw std::runtime_error("not yet");
        return calls == 3 ? std::optional(1ms) : std::nullopt;
      },
      3, metrics);
  const std::jthread running([&](const std::stop_token& stop) { controller.run(stop); });
  controller.enqueue({"s", "a"});
  EXPECT_TRUE(test::eventually(
      [&] { return contains(metrics.expose(), R"(controller="trial",result="success"} 2)"); }));
  EXPECT_THAT(metrics.expose(), HasSubstr(R"(result="conflict"} 1)"));
  EXPECT_THAT(metrics.expose(), HasSubstr(R"(result="error"} 1)"));
}

TEST(Backoff, DoublesUpToItsLimit) {
  Backoff backoff(100ms, 350ms);
  for (const Duration most : {100ms, 200ms, 350ms, 350ms})
    EXPECT_THAT(backoff.next(), testing::AllOf(testing::Le(most), testing::Ge(most * 3 / 4)));
}

TEST(Objects, NamesThatHadToChangeStayApart) {
  EXPECT_EQ(dns_label("fine-1"), "fine-1");
  std::set<std::string> labels;
  const Strings names = {
      "", "-", "a.b", "a_b", "A-b", "a-b-", std::string(70, 'a') + "1", std::string(70, 'a') + "2"};
  for (const std::string& name : names) {
    EXPECT_THAT(dns_label(name, 30), testing::MatchesRegex("[a-z0-9]([-a-z0-9]{0,28}[a-z0-9])?"));
    labels.insert(dns_label(name, 30));
  }
  EXPECT_EQ(labels.size(), names.size());
}

TEST(Objects, AConditionsTimeMovesOnlyWithItsStatus) {
  Doc object;
  const Time noon = parse_time("2026-01-01T14:00:00.5+02:00").value();
  set_condition(object, {"Failed", false, "Early"}, noon);
  set_condition(object, {"Failed", false, "Later"}, noon + 1h);
  EXPECT_EQ(find_condition(object, "Failed")["lastTransitionTime"].text(), "2026-01-01T12:00:00Z");
  set_condition(object, {"Failed", true, "Slow"}, noon + 2h);
  EXPECT_EQ(find_condition(object, "Failed")["lastTransitionTime"].text(), "2026-01-01T14:00:00Z");
  EXPECT_TRUE(is_true(object, "Failed"));
  EXPECT_EQ(object["status"]["conditions"].items().size(), 1);
}

TEST(Yaml, ReadsBackAsItWasWritten) {
  const Doc doc = parse_json(
      R"({"a": [[1, {"b": [], "c": {}}], "no", "1e3", "x: y", "two\nlines", "", null, 0.5], "on": {"plain text": "ü "}})",
      "");
  EXPECT_EQ(parse_yaml(to_yaml(doc), "").at(0), doc);
  EXPECT_THAT(to_yaml(doc), HasSubstr("\"on\":\n  plain text: "));
}

TEST(HttpServer, RefusesABadAddressAndAPortThatIsTaken) {
  const auto answer = [](const HttpRequest&) { return HttpResponse(); };
  EXPECT_THROW(HttpServer("127.0.0.1:http", answer), InvalidInput);
  const HttpServer first("127.0.0.1:0", answer);
  EXPECT_THROW(HttpServer("127.0.0.1:" + std::to_string(first.port()), answer), CouldNotTest);
}

TEST(RunGauges, FollowTheStatusAndEscapeItsText) {
  const Doc run = parse_yaml(R"(
apiVersion: muster.dev/v1alpha1
kind: Certification
metadata: {namespace: s, name: c}
status:
  phase: Failed
  nodes: {failed: 1}
  findings: [{kind: nic, name: n3, device: 'a"b', reason: Slow, confidence: 0.5}]
  categoryStatuses:
  - {domain: d, variant: v, measurements: [{metric: busBandwidthGBps, worst: 2}, {metric: goodputRatio, best: 0.75}]}
)",
                             "")
                      .at(0);
  Metrics metrics;
  metrics.add_gauges([&] {
    std::vector<Gauge> gauges;
    crd::add_run_gauges(run, gauges);
    return gauges;
  });
  for (const char* series :
       {R"(muster_run_phase\{.*name="c",namespace="s",phase="Failed"\} 1)",
        R"(muster_run_nodes\{.*state="failed"\} 1)",
        R"(muster_run_finding\{.*device="a\\"b".*part="n3".*\} 0.5)",
        R"(muster_bus_bandwidth_bytes_per_second\{category="d/v".*"worst"\} (2000000000|2e\+09))",
        R"(muster_goodput_ratio\{.*"best"\} 0.75)"}) {
    const std::string text = metrics.expose();
    EXPECT_THAT(split(text, '\n'), testing::Contains(testing::MatchesRegex(series)));
  }
}

}  // namespace
}  // namespace muster::kube
