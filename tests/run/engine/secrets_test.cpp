#include <fmt/core.h>

#include "base/shell_words.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "run/engine/harness.h"
#include "run/engine/redactor.h"

namespace muster::test {
namespace {

/// `variables` is a list in flow style without the brackets.
std::string workload_with(const std::string& variables, const std::string& more = "") {
  return fmt::format(
      "{{kind: WorkloadRun, spec: {{numNodes: 1, framework: {{exec: {{command: [x]}}}}, env: [{}], {}}}}}",
      variables, more);
}

Redactor redactor_for(const std::string& variables, const std::string& more = "") {
  return Redactor(plan("---\n" + workload_with(variables, more), "gpu-rack1-n1 gpus=8"));
}

std::string shown(const std::string& name, const std::string& value) {
  return Redactor().redact_settings(Environment{{name, value}}).at(name);
}

std::string shown_command(const std::string& line) {
  return join(Redactor().redact_settings(shell_split(line)), " ");
}

TEST(Secrets, AVariableIsShownOnlyIfItIsKnownToBeHarmless) {
  for (const char* name : {"NCCL_IB_HCA", "NCCL_IB_PKEY", "GLOO_SOCKET_IFNAME", "UCX_TLS", "FI_PROVIDER",
                           "OMPI_MCA_btl", "LD_LIBRARY_PATH", "NCCL_TOPO_FILE"})
    EXPECT_EQ(shown(name, "a,b:1"), "a,b:1") << name;
  for (const char* name : {"HF_TOKEN", "DB", "anything", "DATA_DIR", "MUSTER_OTHER", "NCCL_PLUGIN_TOKEN",
                           "FI_API_KEY", "UCX_AUTH", "CUDA_LICENSE", "OMPI_MCA_x_password"})
    EXPECT_EQ(shown(name, "1"), "[hidden]") << name;
  EXPECT_EQ(shown("NCCL_PROFILER", "https://u:p/w@d@h/x?sig=1"), "https://[hidden]@h/x?[hidden]");
  EXPECT_EQ(shown("PET_RDZV_CONF", "timeout=9,password=abc"), "timeout=9,password=[hidden]");
  EXPECT_EQ(shown("EMPTY", ""), "");
}

TEST(Secrets, ACommandKeepsItsWordsAndLosesItsValues) {
  for (const auto& [given, wanted] : std::vector<std::pair<std::string, std::string>>{
           {"mpirun -x NCCL_DEBUG=INFO -x 'db=a b' -x PATH -np 2",
            "mpirun -x NCCL_DEBUG=INFO -x db=[hidden] -x PATH -np 2"},
           {"env a=1 B=2 train lr=3", "env a=[hidden] B=[hidden] train lr=3"},
           {"srun --export=ALL,NCCL_IB_HCA=a,b,db=x y", "srun --export=ALL,NCCL_IB_HCA=a,b,db=[hidden] y"},
           {"srun --export ALL,db=x y", "srun --export ALL,db=[hidden] y"},
           {"mpiexec -genv DB x -genv UCX_TLS rc", "mpiexec -genv DB [hidden] -genv UCX_TLS rc"},
           {"mpirun --mca a_password x --mca pml ob1", "mpirun --mca a_password [hidden] --mca pml ob1"},
           {"train --wandb-key x --hf-token=y --tokenizer-type z --token-file /t",
            "train --wandb-key [hidden] --hf-token=[hidden] --tokenizer-type z --token-file /t"},
           {"curl -u me:x -H 'Authorization: Basic eA=='", "curl -u me:[hidden] -H Authorization: [hidden]"},
           {R"(sh -c 'A="x y" run --password z; export b=c; n=1; C=$HOME run')",
            R"(sh -c A="[hidden]" run --password [hidden] export b=[hidden] n=1; C=$HOME run)"},
           {"post https://hooks.slack.com/services/T/B/x", "post https://hooks.slack.com/[hidden]"},
           {"pull ubuntu:22.04@sha256:ab", "pull ubuntu:22.04@sha256:ab"}})
    EXPECT_EQ(shown_command(given), wanted);
}

TEST(Secrets, ObjectsLoseValuesAtAnyDepthAndKeepReferences) {
  const auto yaml = [](const std::string& text) { return parse_yaml(text, "test").at(0); };
  const std::string pod = R"({{initContainers: [{{args: [--token, '{0}'], env: [{{name: A, value: '{0}'}},
      {{name: B, valueFrom: {{secretKeyRef: {{name: s, key: k}}}}}}]}}], tolerations: [{{key: k, value: v}}],
      volumes: [{{csi: {{volumeAttributes: {{accessKey: '{0}'}}}}}}, {{secret: {{secretName: s}}}}]}})";
  EXPECT_EQ(to_json(Redactor().redact_settings(yaml(fmt::format(fmt::runtime(pod), "x")))),
            to_json(yaml(fmt::format(fmt::runtime(pod), kHidden))));
}

TEST(Secrets, OutputLosesTheValuesOfTheRunAndTheirParts) {
  const Redactor redactor = redactor_for(
      R"({name: ODD, value: made-up-0001}, {name: DB, value: 'pg://u:made/up0002@db'}, {name: PGPASSWORD, value: rose},
      {name: PEM, value: "made-up-line-1\nmade-up-line-2"}, {name: PIN, value: abc}, {name: FAR, valueFrom: {secretKeyRef: {name: s, key: k}}})",
      R"(config: {inline: {key: "madeUp0003madeUp\n", train.py: "model.load_state_dict(state)\n"}})");
  EXPECT_EQ(redactor.redact("made-up-0001 made/up0002 rose prose madeUp0003madeUp\n0: made-up-line-2\n"),
            "[hidden] [hidden] [hidden] prose [hidden]\n0: [hidden]\n");
  EXPECT_EQ(redactor.redact("0: PIN=abc abc\n0: FAR=only the pod has it\n"),
            "0: PIN=[hidden] abc\n0: FAR=[hidden]\n");
  EXPECT_EQ(redactor.redact_excerpt("refused made-up-00..."), "refused [hidden]...");
  EXPECT_EQ(redactor.redact("model.load_state_dict(state)"), "model.load_state_dict(state)");
}

TEST(Secrets, OutputKeepsItsWordsFiguresAndNames) {
  const Redactor redactor = redactor_for(
      R"({name: TOPOLOGY_KEY, value: bandwidth}, {name: METRIC_KEY, value: busBandwidthGBps}, {name: RACK, value: gpu-rack1},
      {name: TOKEN_BUDGET, value: '1048576'}, {name: USE_TOKEN, value: 'true'}, {name: DATA_DIR, value: /data/set-1})");
  const std::string output =
      nccl_output(900) +
      "gpu-rack1-n1: busBandwidthGBps 1048576 true /data/set-1 ms per token: 12.5 RANK=0\n"
      "gpu-rack1-n1:71:71 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB; OOB eth0:10.0.0.1<0>\n";
  EXPECT_EQ(redactor.redact(output), output);
}

TEST(Secrets, HidingChangesNothingThatIsRead) {
  for (const char* value : {"bandwidth", "Avg bus bandwidth", "900.00", "Out of bounds values"}) {
    const Result result =
        certify(all_reduce(fmt::format(
                    "env: [{{name: A_PASSWORD, value: '{}'}}], thresholds: {{busBandwidthGBps: value > 950}}",
                    value)),
                "n1 gpus=8");
    EXPECT_THAT(result.findings(), ElementsAre("n1 ValidationFailed")) << value;
    EXPECT_EQ(result.job(0)["metrics"]["busBandwidthGBps"].number(), 900);
    EXPECT_THAT(result.job(0)["message"].text(), HasSubstr("busBandwidthGBps was 900"));
  }
}

TEST(Secrets, AResultQuotesNoneWhereverTheOutputIsCut) {
  const std::string secret = "made-up-" + std::string(40, 'Q');
  const std::string manifest = all_reduce(fmt::format("env: [{{name: ODD, value: {}}}]", secret));
  for (size_t padding = 300; padding < 2100; padding += padding < 400 || padding > 1990 ? 7 : 400) {
    const std::string filler(padding, '.');
    const Result result = certify(manifest, "n1 gpus=8", [&](const Launch&) {
      return Behaviour{.output = fmt::format(
                           "{0}n1:1:1 [0] NCCL WARN NET/IB : Got completion with error 12 {1}{2}\n{2}{1}",
                           nccl_banner(), filler, secret),
                       .exit_code = 1};
    });
    ASSERT_FALSE(result.job(0)["complaints"].items().empty());
    EXPECT_THAT(to_json(result.report), testing::Not(testing::AnyOf(HasSubstr("made-up-"), HasSubstr("QQ"))))
        << padding;
  }
  const Result refused = certify(manifest, "n1 gpus=8", [&](const Launch&) {
    return Behaviour{.end = JobEnd{.kind = JobEnd::Kind::kNotLaunched, .message = "invalid value " + secret}};
  });
  EXPECT_EQ(refused.job(0)["message"].text(), "invalid value [hidden]");
}

}  // namespace
}  // namespace muster::test
