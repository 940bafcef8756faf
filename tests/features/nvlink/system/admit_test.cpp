#include "base/files.h"
#include "served.h"

namespace muster::test {
namespace {

class AdmitCommand : public ServedFabric {
 protected:
  Ended admit(Strings words) {
    words.insert(words.begin(), {"admit", "--server", server->address(), "--timeout", "1m"});
    return muster(words);
  }
};

TEST_F(AdmitCommand, SaysWhetherSomeCliqueIsLargeEnough) {
  serve();
  const Doc admitted = admit({"--gpus", "8", "--node-count", "2", "-o", "json"}).json();
  EXPECT_EQ(admitted["result"].text(), "admitted");
  EXPECT_EQ(admitted["cliques"].items().at(0)["nodes"], Doc::array({"worker1", "worker2"}));
  EXPECT_EQ(admit({"--gpus", "9"}).status, 1);
  EXPECT_THAT(admit({"--node-count", "3"}).output, HasSubstr("refused: it needs 3 nodes"));
  EXPECT_EQ(admit({"--gpus", "0"}).status, 2);
  EXPECT_EQ(admit({"--gpus", "1", "--nodes", "worker1"}).status, 2);

  done("link down worker2:1 --links 5");
  EXPECT_EQ(admit({"--gpus", "8"}).status, 0);
  const Ended degraded = admit({"--gpus", "8", "--healthy", "-o", "json"});
  EXPECT_EQ(degraded.status, 1);
  EXPECT_THAT(degraded.json()["message"].text(), HasSubstr("worker2 has a degraded GPU: gpu1"));
}

TEST_F(AdmitCommand, ARefusalStandsThoughTheJobCannotBeTold) {
  serve();
  done("remove default worker2");
  env["PATH"] = folder.path();
  const Ended ended = admit({"--nodes", "worker[1-2]", "--job", "5"});
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.errors, HasSubstr("the job was not told why"));
}

TEST_F(AdmitCommand, ThePrologAdmitsTheUnknownButNotWhenMusterIsBroken) {
  const std::string prolog = folder.write("prolog", read_file(source_path("deploy/slurm/admit-prolog")));
  folder.write("muster-admit.conf",
               "MUSTER_WHEN_UNKNOWN=admit\nMUSTER_ONE_CLIQUE_PARTITIONS=a,strict\nMUSTER=" +
                   folder.script("muster", "exit $STATUS"));
  const auto status_after = [&](const std::string& status, const std::string& partition) {
    const Environment job = {{"STATUS", status}, {"SLURM_JOB_PARTITION", partition}};
    return run_process({.words = {"bash", prolog}, .env = job}, 1min).status.code;
  };
  EXPECT_EQ(status_after("3", "strict"), 0);
  EXPECT_EQ(status_after("2", "strict"), 2);
  EXPECT_EQ(status_after("127", "strict"), 127);
  EXPECT_EQ(status_after("2", "str"), 0);
}

}  // namespace
}  // namespace muster::test
