#include <fcntl.h>

#include "base/files.h"
#include "formats/doc/parse.h"
#include "served.h"

namespace muster::test {
namespace {

class Grpcurl : public ServedFabric {
 protected:
  void SetUp() override {
    grpcurl = find_grpcurl();
    if (!grpcurl.empty()) serve();
  }

  Strings words_of(const std::string& method, const std::string& fields) const {
    return {grpcurl,
            "-plaintext",
            "-d",
            R"({"gateway_id": "test")" + (fields.empty() ? "" : ", " + fields) + "}",
            server->address(),
            "muster.fabric.v1.NMXController/" + method};
  }

  Doc call(const std::string& method, const std::string& fields = "") const {
    return parse_json(output_of(words_of(method, fields)), method);
  }

  /// A reply that succeeded shows no return code.
  Doc accepted(const std::string& method, const std::string& fields = "") const {
    Doc reply = call(method, fields);
    EXPECT_EQ(reply["return_code"].text(), "") << method << ": " << reply["message"].text();
    return reply;
  }

  int64_t clique_of_tray_2() const {
    return accepted("GetGpuInfoList", R"("slot_ids": [2])")["gpus"].items().at(3)["clique_id"].integer(-1);
  }

  std::string grpcurl;
};

TEST_F(Grpcurl, TheTranscriptWorksByReflectionAlone) {
  EXPECT_THAT(output_of({grpcurl, "-plaintext", server->address(), "list"}),
              HasSubstr("muster.fabric.v1.NMXController"));
  EXPECT_EQ(call("GetPartitionCount")["return_code"].text(), "NMX_ST_CONNECTION_NOT_VALID");
  EXPECT_EQ(accepted("Hello")["role"].text(), "admin");

  const std::string create = R"("partition_name": "tray2", "partition_id": 7, "members": ["worker2"])";
  const Doc refused = call("CreatePartition", create);
  EXPECT_EQ(refused["return_code"].text(), "NMX_ST_GPU_IN_USE");
  EXPECT_EQ(refused["message"].text(), "GPU worker2:0 is in partition 32766; remove it there first");
  accepted("RemoveGpusFromPartition", R"("partition_id": 32766, "members": ["worker2"])");
  EXPECT_EQ(clique_of_tray_2(), 0);
  EXPECT_EQ(accepted("GetGpuInfoList", R"("partition_id": 0)")["gpus"].items().size(), 4U);
  accepted("CreatePartition", create);
  EXPECT_EQ(clique_of_tray_2(), 7);

  EXPECT_EQ(accepted("GetPartitionCount")["count"].integer(), 2);
  EXPECT_EQ(accepted("GetPartitionIdList")["partition_ids"], Doc::array({7, 32766}));
  const Doc tray = accepted("GetPartitionInfoList", R"("partition_ids": [7])")["partitions"].items().at(0);
  EXPECT_EQ(tray["members"], Doc::array({"worker2:0-3"}));
  EXPECT_EQ(accepted("GetComputeNodeInfoList")["nodes"].items().at(1)["gpu_uids"], tray["gpu_uids"]);
  EXPECT_EQ(accepted("GetSwitchNodeInfoList")["switches"].items().at(1)["ports_up"].integer(), 72);
  EXPECT_EQ(accepted("GetTopologyInfo")["links"].items().size(), 144U);
  EXPECT_EQ(accepted("GetDomainProperties")["domains"].items().at(0)["model"].text(), "nvl8");
  EXPECT_EQ(accepted("GetDomainStateInfo")["domains"].items().at(0)["partitions"].integer(), 2);

  accepted("DeletePartition", R"("partition_id": 7)");
  const std::string to_default = R"("partition_name": "default", )";
  accepted("AddGpusToPartition",
           to_default + R"("gpu_uids": [")" + tray["gpu_uids"].items().at(0).text() + R"("])");
  accepted("AddGpusToPartition", to_default + R"("locations": [{"slot_id": 2, "gpu_id": 2}])");
  EXPECT_EQ(cliques("worker2"), "1 1 0 0");
  EXPECT_EQ(
      call("AddGpusToPartition", to_default + R"("members": ["worker2:2"], "gpu_uids": [1])")["return_code"]
          .text(),
      "NMX_ST_BADPARAM");
  EXPECT_EQ(call("CreatePartition", R"("partition_id": 4294967295)")["return_code"].text(),
            "NMX_ST_BADPARAM");
  accepted("AddGpusToPartition", to_default + R"("members": ["worker2:2-3"])");
  EXPECT_EQ(clique_of_tray_2(), 1);
}

TEST_F(Grpcurl, TheStreamReplaysAndThenFollows) {
  accepted("Hello");
  done("remove default worker2");
  const std::string path = folder.write("stream", "");
  const Fd output(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  const Process watcher(
      {.words = words_of("WatchChanges", R"("after_revision": 1)"), .output = output.get()});
  ASSERT_TRUE(eventually([&] { return contains(read_file(path), "removed worker2:0-3"); }))
      << read_file(path);
  done("link down worker1:0 --links 4");
  EXPECT_TRUE(eventually([&] { return contains(read_file(path), "set link 4 of worker1:0 down"); }))
      << read_file(path);
  EXPECT_THAT(read_file(path), testing::Not(HasSubstr("started")));
}

}  // namespace
}  // namespace muster::test
