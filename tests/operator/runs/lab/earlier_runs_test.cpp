// The Certification's fields that bring in earlier runs, a partition controller and error counters.

#include <fmt/core.h>

#include "formats/doc/write.h"
#include "operator/runs/lab/runs_lab.h"
#include "operator/runs/schedules.h"
#include "support/fabric_server.h"

namespace muster::test {
namespace {

class Informed : public RunsInLab {
 protected:
  static std::string spec_with(const std::string& more) {
    return "target: {nodeNames: [n1, n2]}, minBytes: 1M, maxBytes: 1M, "
           "categories: [{domain: communication, variant: cpu-all-reduce}], " +
           more;
  }

  Doc certify(const std::string& name, const std::string& more) {
    create("Certification", name, spec_with(more));
    return await_end(name, "Certification");
  }

  static void cap_fleet(const char* rate) { lab("kubernetes", {"cap", "all", rate}); }
};

TEST_F(Informed, ABaselineCatchesAFleetThatHasSlowedAsAWhole) {
  install_chart({"watchNamespace=" + ns});
  cap_fleet("80mbit");
  ASSERT_EQ(certify("accepted", "")["result"].text(), "passed");

  cap_fleet("40mbit");
  const Doc slowed = certify("slowed", "baseline: {run: accepted, tolerance: 25%}");
  EXPECT_EQ(slowed["result"].text(), "failed") << to_json(slowed);
  EXPECT_THAT(to_json(slowed["findings"]), HasSubstr("within 25% of run accepted"));
  // Among themselves the nodes are alike.
  EXPECT_EQ(certify("unaided", "")["result"].text(), "passed");

  // The command line, and a schedule's checks, name it likewise.
  const Ended flagged = muster({"certify", "--backend", "kubernetes", "--node-list", "n[1-2]", "--category",
                                "communication/cpu-all-reduce", "--set", "minBytes=1M", "--max-bytes", "1M",
                                "--baseline", "accepted", "--tolerance", "25%"});
  EXPECT_EQ(flagged.status, 1) << flagged.output << flagged.errors;
  const kube::Kind kind = crd::kind_of("Certification");
  create("Certification", "yearly",
         spec_with("schedule: '@yearly', baseline: {run: accepted, tolerance: 25%}"));
  const Doc check = client().create(
      kind, runs::scheduled_check(client().get(kind, {ns, "yearly"}), current_time(), {"n1", "n2"}));
  EXPECT_EQ(await_end(kube::key_of(check).name, "Certification")["result"].text(), "failed");

  // A retest keeps the baseline of the run that it repeats.
  EXPECT_EQ(certify("too-soon", "onlyFailed: slowed")["result"].text(), "failed");
  cap_fleet("80mbit");
  EXPECT_EQ(certify("repaired", "onlyFailed: slowed")["result"].text(), "passed");

  const Doc mistyped = certify("mistyped", "baseline: {run: acepted}");
  EXPECT_EQ(mistyped["holds"].text(), "Failed InvalidSpec");
  EXPECT_THAT(mistyped["summary"].text(), HasSubstr("no Certification named acepted"));
}

TEST_F(Informed, TheAdminsPartitionControllerIsAskedAndItsConvictionsBecomePriors) {
  const FabricServer fabric({"--model", "nvl8", "--hosts", "n[1-2]"});
  install_crds();
  start_operator(
      {"--probe-image", image("muster"), "--agent-address", "10.77.0.1", "--fabric", fabric.address()});
  ASSERT_EQ(muster({"fabric", "--server", fabric.address(), "link", "down", "n2:3", "--links", "5"}).status,
            0);

  const Doc degraded = certify("degraded", fmt::format("fabric: '{}'", fabric.address()));
  ASSERT_THAT(degraded["findings"].items(), testing::SizeIs(1)) << to_json(degraded);
  EXPECT_EQ(
      degraded["findings"].items()[0]["name"].text() + " " + degraded["findings"].items()[0]["device"].text(),
      "n2 gpu3");
  EXPECT_THAT(http_get("http://" + fabric.metrics_address(), "/metrics"),
              HasSubstr(R"(muster_host_verdict{host="n2",result="failed"} 1)"));
  EXPECT_EQ(certify("elsewhere", "fabric: '127.0.0.1:1'")["holds"].text(), "Failed Forbidden");

  create("Certification", "suspicious", spec_with("priors: true, testScale: diagnose"));
  await_phase("Certification", "suspicious", {"Running"});
  EXPECT_THAT(journal_of("Certification", "suspicious").value().workflows.at(0).spec.priors,
              ElementsAre("n2"));
}

TEST_F(Informed, CountersAreReadAroundAWorkloadThatHasPodsOfItsOwn) {
  const TempDir catalog;
  catalog.write("idle.yaml",
                fmt::format("{{kind: Category, name: site/idle, summary: Nothing, launch: exec, device: cpu, "
                            "options: {{image: '{}'}}, command: ['true']}}",
                            kBusybox));
  install_crds();
  start_operator({"--probe-image", image("muster"), "--agent-address", "10.77.0.1", "--catalog",
                  catalog.path(), "--allow-privileged", ns});
  for (const bool counters : {true, false}) {
    const std::string name = counters ? "counted" : "plain";
    create("Certification", name,
           fmt::format(
               "target: {{nodeNames: [n1, n2]}}, categories: [{{domain: site, variant: idle}}], counters: {}",
               counters));
    const Doc status = await_end(name, "Certification");
    ASSERT_EQ(status["result"].text(), "passed") << to_json(status);
    const muster::Run stored = journal_of("Certification", name).value();
    EXPECT_EQ(stored.workflows.at(0).jobs.at(0).result.value().counters.has_value(), counters);
    EXPECT_THAT(leftovers(name), IsEmpty());
  }
}

}  // namespace
}  // namespace muster::test
