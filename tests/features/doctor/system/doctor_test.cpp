#include "support/muster.h"

namespace muster::test {
namespace {

class DoctorCommand : public MusterTest {
 protected:
  /// The entries of one check, as "status nodes: message".
  static Strings results_of(const Ended& ended, const std::string& check) {
    Strings lines;
    const Doc report = ended.json();
    for (const Doc& entry : report["checks"].items()) {
      if (entry["check"].text() != check) continue;
      std::string line = entry["status"].text();
      for (const Doc& node : entry["nodes"].items()) line += " " + node.text();
      lines.push_back(line + ": " + entry["message"].text());
    }
    return lines;
  }
};

TEST_F(DoctorCommand, FindsWhatTheGpuLibrariesSayOnEachNode) {
  env["LD_LIBRARY_PATH"] = build_path("tests/node/probe/doubles");
  env["DOUBLE_CLIQUE"] = "3";
  env["DOUBLE_FAULTS"] = "lost:0:node2";
  const Ended ended = muster({"doctor", "--nodes", "3", "-o", "json"});
  EXPECT_EQ(ended.status, 1) << ended.errors;
  EXPECT_THAT(results_of(ended, "driver"), ElementsAre(HasSubstr("problem node2: the driver has lost 1 GPU"),
                                                       HasSubstr("ok node1 node3: driver")));
  EXPECT_THAT(results_of(ended, "nccl"), Contains(HasSubstr("ok node1 node2 node3: NCCL 2.")));
  EXPECT_THAT(results_of(ended, "imex"),
              Contains(HasSubstr("problem node1 node2 node3: a job can open no IMEX channel")));
}

TEST_F(DoctorCommand, ANodeThatDoesNotAnswerIsNoPassAndHoldsUpNoOther) {
  const std::string launcher = folder.script("launcher", R"(case $MUSTER_HOSTS in
    refuses) echo 'Connection refused' >&2; exit 255 ;;
    silent) exit 0 ;;
    *) "$@" | sed 's/^/0: /' ;;
  esac)");
  const Ended ended =
      muster({"doctor", "--backend", "command", "--launcher", launcher, "--hosts", "good,refuses,silent"});
  EXPECT_EQ(ended.status, 3) << ended.errors;
  EXPECT_THAT(ended.output, HasSubstr("good: no multi-node NVLink"));
  EXPECT_THAT(ended.output, testing::ContainsRegex("refuses: .*255: Connection refused"));
  EXPECT_THAT(ended.output, HasSubstr("silent: the probe did not report"));
  EXPECT_EQ(muster({"doctor", "--backend", "command", "--launcher", launcher, "--hosts", "good,refuses",
                    "--only", "good"})
                .status,
            0);

  const Ended hung = muster({"doctor", "--backend", "command", "--launcher",
                             folder.script("hang", "sleep 600"), "--hosts", "n1", "--node-timeout", "200ms"});
  EXPECT_EQ(hung.status, 3);
  EXPECT_THAT(hung.output, HasSubstr("n1: no answer in 200ms"));
}

TEST_F(DoctorCommand, RefusesWhatItCannotCheck) {
  EXPECT_EQ(muster({"doctor", "--backend", "sim"}).status, 3);
  EXPECT_THAT(muster({"doctor", "--only", "nowhere"}).errors, HasSubstr("there is no node 'nowhere'"));
}

}  // namespace
}  // namespace muster::test
