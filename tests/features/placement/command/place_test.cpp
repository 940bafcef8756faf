#include <fmt/core.h>

#include "base/files.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "support/muster.h"
#include "support/nccl_output.h"

namespace muster::test {
namespace {

std::string example(const std::string& name) { return source_path("examples/placement/" + name); }

class PlaceCommand : public MusterTest {
 protected:
  Ended place(Strings arguments, const std::string& input = "") {
    arguments.insert(arguments.begin(), "place");
    arguments.insert(arguments.end(),
                     {"--topology", example("topology.yaml"), "--inventory", example("nodes.txt")});
    return muster(arguments, input);
  }

  /// A file of the pods of serve.yaml's first engine.
  std::string engine_on(const Strings& nodes) const {
    std::string text;
    for (const std::string& node : nodes) {
      text += fmt::format(
          "---\nkind: Pod\nmetadata: {{name: pod-{0}, labels: {{grove.io/podclique: "
          "serve-0-engine-0-worker}}}}\n"
          "spec: {{nodeName: {0}, containers: [{{resources: {{limits: {{nvidia.com/gpu: 4}}}}}}]}}\n",
          node);
    }
    return folder.write("pods.yaml", text);
  }
};

TEST_F(PlaceCommand, PlacesAGangAndExplainsTheMiss) {
  const Ended ended = place({example("serve.yaml"), "-o", "json"});
  ASSERT_EQ(ended.status, 0) << ended.errors;
  const Doc json = ended.json();
  EXPECT_EQ(json["nodeList"].text(), "a[1-3],b[1-3]");
  EXPECT_EQ(json["pods"].items().at(3), Doc::object({{"name", "serve-0-engine-1-leader-0"}, {"node", "b1"}}));
  EXPECT_EQ(json["constraints"].items().at(1),
            Doc::object({{"group", "serve-0"},
                         {"domain", "clique"},
                         {"key", "nvidia.com/gpu.clique"},
                         {"kind", "preferred"},
                         {"origin", "topology"},
                         {"propagated", true},
                         {"satisfied", false},
                         {"score", 0.5},
                         {"reached", "spine"},
                         {"reachedValue", "s1"},
                         {"why", "the largest clique has 5 free nodes; 6 are needed"}}));
  EXPECT_THAT(place({example("serve.yaml")}).output,
              HasSubstr("PodCliqueSet serve: placed, 6 of 6 pods, score 0.90"));
}

TEST_F(PlaceCommand, PlacesNoPodOfAGangThatCannotFit) {
  const Ended ended = place({example("serve.yaml"), "--pods", engine_on({"a1"}), "-o", "json"});
  EXPECT_EQ(ended.status, 1) << ended.errors;
  EXPECT_EQ(ended.json()["pods"], Doc::array());
  EXPECT_THAT(ended.json()["refusal"].text(), HasSubstr("5 of 6 pods fit: serve-0 requires one spine"));
  const Ended least =
      place({example("serve.yaml"), "--pods", engine_on({"a1"}), "--min-available", "-o", "json"});
  EXPECT_EQ(least.status, 0) << least.errors;
  EXPECT_EQ(least.json()["unplaced"].items().size(), 3);
}

TEST_F(PlaceCommand, GivesSbatchANodeListFromSlurmsOwnTopology) {
  const std::string conf =
      folder.write("topology.conf",
                   "SwitchName=l1 Nodes=n[1-4]\nSwitchName=l2 Nodes=n[5-7]\nSwitchName=s Switches=l[1-2]\n");
  const auto nodes = [&](const char* count, const char* format) {
    return muster({"place", "--nodes", count, "--require", "leaf", "--inventory", conf, "--exclude", "n5",
                   "-o", format});
  };
  EXPECT_EQ(nodes("2", "nodelist").output, "n[6-7]\n");
  EXPECT_EQ(nodes("3", "hostfile").output, "n1\nn2\nn3\n");
  const Ended refused = nodes("5", "nodelist");
  EXPECT_EQ(refused.status, 1);
  EXPECT_EQ(refused.output, "");
  EXPECT_THAT(refused.errors, HasSubstr("the largest leaf has 4 free nodes; 5 are needed"));
}

TEST_F(PlaceCommand, PacksTheGroupsThatPreflightsFlagsDescribe) {
  const Ended ended = place({"--nodes", "6", "--gpus-per-node", "4", "--framework", "megatron", "--tp", "4",
                             "--pp", "2", "--ep", "3", "--pack", "ep=clique", "-o", "hostfile"});
  EXPECT_EQ(ended.output, "a1\na2\na3\nb1\nb2\nb3\n") << ended.errors;
}

TEST_F(PlaceCommand, AvoidsANodeThatAStoredRunConvictedUntilItPasses) {
  const std::string log = folder.write("good.log", nccl_output(400));
  const std::string wrong = folder.write("wrong.log", nccl_output(400, 5));
  const auto certify_with = [&](const std::string& broken) {
    const std::string launcher =
        folder.script("launcher", "[[ $MUSTER_HOSTS != " + broken + " ]] && cat " + log + " || cat " + wrong);
    return certify({"--backend", "command", "--launcher", launcher, "--hosts", "c[1-4] gpus=8", "--category",
                    "communication/nccl-all-reduce", "--test-scale", "intra-node"})
        .status;
  };
  ASSERT_EQ(certify_with("c2"), 1);
  // An earlier run that cannot be read hides nothing.
  folder.write("state/runs/20000101-000000/journal.db", "damaged");
  const Ended ended = place({example("train.yaml"), "-o", "nodelist"});
  EXPECT_EQ(ended.output, "b[1-4]\n");
  EXPECT_THAT(ended.errors, AllOf(HasSubstr("avoiding c2"), HasSubstr("not all stored runs")));
  EXPECT_EQ(place({example("train.yaml"), "-o", "nodelist", "--ignore-convictions"}).output, "c[1-4]\n");
  ASSERT_EQ(certify_with("none"), 0);
  EXPECT_EQ(place({example("train.yaml"), "-o", "nodelist"}).output, "c[1-4]\n");
}

TEST_F(PlaceCommand, KeepsADomainWholeWhereCliquesAndLeavesCross) {
  const auto nodes_in = [&](const std::string& domain, const std::string& inventory) {
    return muster({"place", "--nodes", "4", "--require", domain, "--inventory", "-", "-o", "nodelist"},
                  inventory)
        .output;
  };
  EXPECT_EQ(nodes_in("clique", "a[1-3] leaf=l1 clique=a\na4 clique=a\nb[1-2] leaf=l1 clique=b"), "a[1-4]\n");
  EXPECT_EQ(nodes_in("leaf", "a[1-2] leaf=l1 clique=a\na[3-4] leaf=l2 clique=a\nb[1-2] leaf=l2 clique=b"),
            "a[3-4],b[1-2]\n");
}

TEST_F(PlaceCommand, AvoidsWhatTheInventoryShowsDegradedAndWarnsOfUnknownExclusions) {
  const std::string nodes = folder.write("nodes", "n[1-2] gpus=1\n");
  Doc graph = muster({"topology", "show", "--inventory", nodes, "-o", "json"}).json();
  graph.set("gpus",
            parse_yaml("[{node: n1, device: gpu0, fabric: degraded, problem: a link is down}]", "gpus")[0]);
  const Ended ended = muster(
      {"place", "--nodes", "1", "--inventory", "-", "--exclude", "n02", "-o", "nodelist"}, to_json(graph));
  EXPECT_EQ(ended.output, "n2\n");
  EXPECT_THAT(ended.errors, HasSubstr("--exclude: there is no n02"));
}

TEST_F(PlaceCommand, ATemplatesNodeNameIsAConstraintAndKueueGetsOneLevel) {
  const auto job = [](int pods, const std::string& metadata, const std::string& spec) {
    return fmt::format(
        "{{apiVersion: batch/v1, kind: Job, metadata: {{name: j}}, spec: {{parallelism: {}, template: "
        "{{metadata: {{{}}}, spec: {{containers: [{{resources: {{limits: {{nvidia.com/gpu: 4}}}}}}], "
        "{}}}}}}}}}",
        pods, metadata, spec);
  };
  EXPECT_EQ(place({"-", "-o", "nodelist"}, job(1, "", "nodeName: b2")).output, "b2\n");
  EXPECT_EQ(place({"-"}, job(2, "", "nodeName: b2")).status, 1);
  const Ended emitted =
      place({"-", "--require", "spine", "--emit", "kueue"},
            job(2, "annotations: {kueue.x-k8s.io/podset-preferred-topology: nvidia.com/gpu.clique}", ""));
  EXPECT_THAT(emitted.output, AllOf(HasSubstr("podset-required-topology"),
                                    testing::Not(HasSubstr("podset-preferred-topology"))));
}

TEST_F(PlaceCommand, AuditsWherePodsRun) {
  EXPECT_EQ(place({example("serve.yaml"), "--audit", "--pods", engine_on({"a1", "a2"})}).status, 0);
  const Ended split = place({example("serve.yaml"), "--audit", "--pods", engine_on({"a1", "b2"})});
  EXPECT_EQ(split.status, 1);
  EXPECT_THAT(split.output, HasSubstr("it spans 2 cliques (1 pod in a.1, 1 pod in b.1)"));
  for (const Strings& nodes : {Strings{}, Strings{"a1", "z9"}})
    EXPECT_EQ(place({example("serve.yaml"), "--audit", "--pods", engine_on(nodes)}).status, 3);
}

// tests/operator/gate/lab shows that the schedulers' real CRDs accept these files.
TEST_F(PlaceCommand, EmitsWhatTheRealDefinitionsAccepted) {
  for (const std::string workload : {"serve", "train", "jobset"}) {
    for (const std::string scheduler : {"grove", "kai", "volcano", "kueue"}) {
      const Ended ended =
          place({example(workload + ".yaml"), "--emit", scheduler, "--queue", "research", "--lossy"});
      const std::string path =
          source_path(fmt::format("tests/features/placement/accepted/{}-{}.yaml", workload, scheduler));
      EXPECT_EQ(parse_yaml(ended.output, "the output"), parse_yaml(read_file(path), path)) << ended.errors;
    }
  }
}

TEST_F(PlaceCommand, EmitsNothingIfARequiredConstraintWouldBeLost) {
  const Ended ended = place({example("serve.yaml"), "--emit", "kueue"});
  EXPECT_EQ(ended.status, 1);
  EXPECT_EQ(ended.output, "");
  EXPECT_THAT(ended.errors, HasSubstr("not propagated: serve-0 requires one spine"));
}

TEST_F(PlaceCommand, ReadsAManifestAsWindowsSavesIt) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : read_file(example("train.yaml"))) text += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(place({"-", "-o", "nodelist"}, text).output, "c[1-4]\n");
}

TEST_F(PlaceCommand, RefusesBadUsageWithTheCause) {
  const std::vector<std::pair<Strings, std::string>> cases = {
      {{}, "either a workload's FILE or --nodes N"},
      {{"--nodes", "0"}, "--nodes: expected a whole number from 1"},
      {{"--nodes", "2", "--require", "rack"}, "the topology 'gb200' has no domain 'rack'"},
      {{example("serve.yaml"), "--require", "spine"}, "states its own groups"},
      {{example("serve.yaml"), "--audit", "--emit", "kai"}, "--audit does not go with --emit"},
      {{example("serve.yaml"), "--topology", example("train.yaml")}, "holds no ClusterTopology"},
      {{example("serve.yaml"), "--pods", example("train.yaml")}, "expected Pods"},
      {{example("topology.yaml")}, "but found ClusterTopology"}};
  for (const auto& [arguments, cause] : cases) {
    const Ended ended = place(arguments);
    EXPECT_EQ(ended.status, 2) << cause;
    EXPECT_THAT(ended.errors, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace muster::test
