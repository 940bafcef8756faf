#include "features/nvlink/model/reading.h"

#include <fmt/core.h>

#include "features/nvlink/feed/health.h"
#include "features/nvlink/model/admission.h"
#include "racks.h"
#include "support/refusal.h"

namespace muster::nvlink {
namespace {

constexpr const char* kRackUuid = "5d2c7e10-3b1a-4c55-8e21-0a9f6b7c4d33";
constexpr const char* kZeroUuid = "00000000-0000-0000-0000-000000000000";

struct SmiGpu {
  std::string model = "NVIDIA GB200";
  std::string status = "Success";
  std::string uuid = kRackUuid;
  int clique = 32766;
  std::string summary = "Healthy";
};

std::string smi_xml(const std::vector<SmiGpu>& gpus) {
  std::string text = fmt::format(
      "<?xml version=\"1.0\" ?>\n<nvidia_smi_log>\n<attached_gpus>{}</attached_gpus>\n", gpus.size());
  for (size_t i = 0; i < gpus.size(); ++i) {
    text += fmt::format(
        "<gpu id=\"0000000{0}:01:00.0\">\n<product_name>{1}</product_name>\n<uuid>GPU-{0}</uuid>\n<fabric>\n"
        "<state>Completed</state>\n<status>{2}</status>\n<cliqueId>{3}</cliqueId>\n<clusterUuid>{4}</"
        "clusterUuid>\n"
        "<health><summary>{5}</summary></health>\n</fabric>\n</gpu>\n",
        i, gpus[i].model, gpus[i].status, gpus[i].clique, gpus[i].uuid, gpus[i].summary);
  }
  return text + "</nvidia_smi_log>\n";
}

std::string listed_links(int gpu, const Strings& states) {
  std::string text = fmt::format("GPU {0}: NVIDIA GB200 (UUID: GPU-{0})\n", gpu);
  for (size_t i = 0; i < states.size(); ++i) text += fmt::format("\t Link {}: {}\n", i, states[i]);
  return text;
}

Snapshot observed(const std::map<std::string, std::string>& outputs) {
  std::map<std::string, HostReading> readings;
  for (const auto& [host, text] : outputs) readings[host] = read_host(host, text);
  Snapshot snapshot;
  set_observed(snapshot, readings);
  return snapshot;
}

Host observed_host(const std::string& text) { return hosts_of(observed({{"n1", text}})).at(0); }

/// The host after each of these outputs in turn.
Host host_after(const Strings& outputs) {
  HostReading reading;
  for (const std::string& text : outputs) reading = read_host("n1", text, reading);
  Snapshot snapshot;
  set_observed(snapshot, {{"n1", reading}});
  return hosts_of(snapshot).at(0);
}

TEST(Observed, CliquesBecomePartitionsThatCannotBeChanged) {
  Snapshot fabric = observed({{"n10", smi_xml({{}, {}})}, {"n9", smi_xml({{.clique = 2}})}});
  ASSERT_EQ(fabric.domains.size(), 1U);
  EXPECT_EQ(fabric.domains[0].partitions, (std::vector<Partition>{{2, "clique-2"}, {32766, "default"}}));
  EXPECT_EQ(fabric.domains[0].gpus.back().slot, 2);
  EXPECT_EQ(hosts_of(fabric).at(1).clique, std::string(kRackUuid) + ".32766");
  EXPECT_THAT(edit(fabric, Verb::kRemove, "default", {"n10"}), HasSubstr("NMX_ST_NOT_SUPPORTED"));
}

TEST(Observed, AZeroUuidIsNoDomainAndOnlySometimesAFault) {
  const std::string hgx = smi_xml({{.model = "NVIDIA H100", .uuid = kZeroUuid, .clique = 0}});
  const std::vector<Host> hosts = hosts_of(observed({{"a", hgx}, {"b", hgx}}));
  EXPECT_EQ(hosts.at(0).clique + hosts.at(0).faults(), "");
  EXPECT_TRUE(admit_nodes(map_cliques(hosts, true), {"a"}).admitted);
  EXPECT_FALSE(admit_nodes(map_cliques(hosts, true), {"a", "b"}).admitted);

  const Host host =
      observed_host(smi_xml({{}, {.status = "Insufficient Resources", .uuid = kZeroUuid, .clique = 0}}));
  EXPECT_EQ(host.faults(), "gpu1: its status is Insufficient Resources");
  EXPECT_EQ(host.gpus.at(1).health, Health::kNoNvlink);
  EXPECT_EQ(host.clique, "");
  EXPECT_EQ(observed_host(smi_xml({{.clique = 0}})).faults(), "");
  EXPECT_EQ(observed_host(smi_xml({{.summary = "Unhealthy"}})).gpus.at(0).health, Health::kDegraded);
}

TEST(Observed, LinksAndBytesComeFromTheNvlinkListings) {
  const std::string up = "53.125 GB/s";
  const Host host = observed_host(
      smi_xml({{}, {}, {}, {}}) + listed_links(0, {up, "<inactive>", up}) + listed_links(1, {}) +
      "NVML: Unable to retrieve NVLink information as all links are inActive\n" + listed_links(2, {up, up}) +
      listed_links(3, {up, up, up}) + listed_links(3, {"Data Tx: 2 KiB", "Data Tx: 3 KiB", "Data Rx: N/A"}));
  EXPECT_EQ(host.faults(),
            "gpu0: 1 of 3 NVLinks is down (link 1); gpu1: all of its 3 NVLinks are down; gpu2: 1 of 3 "
            "NVLinks is down (link 2)");
  EXPECT_EQ(host.gpus.at(3).sent_bytes, 5 * 1024U);
  EXPECT_EQ(host.gpus.at(3).received_bytes, std::nullopt);
}

TEST(Observed, OutputThatIsCutOffAccusesNoGpu) {
  const std::string up = "53.125 GB/s";
  const std::string whole = smi_xml({{}, {}}) + listed_links(0, {up, up, up}) + listed_links(1, {up, up, up});
  size_t refused = 0;
  for (size_t length = 0; length < whole.size(); ++length) {
    const auto read = [&] { EXPECT_EQ(observed_host(whole.substr(0, length)).faults(), "") << length; };
    if (test::refusal(read) != "(accepted)") ++refused;
  }
  EXPECT_GE(refused, whole.find("</nvidia_smi_log>"));
}

TEST(Observed, AQueryWillDo) {
  EXPECT_EQ(
      observed_host(fmt::format("fabric.cluster_uuid, fabric.clique_id\n{0}, 7\n{0}, 7\n", kRackUuid)).clique,
      std::string(kRackUuid) + ".7");
  EXPECT_TRUE(observed_host("index, fabric.state, fabric.cliqueId\n0, N/A, [N/A]\n").alone);
  EXPECT_THAT(test::refusal([] { read_host("n1", "sh: 1: nvidia-smi: not found\n"); }),
              HasSubstr("nvidia-smi: not found"));
}

TEST(Observed, AHostThatCannotBeReadKeepsItsCliqueAndDoesNotPass) {
  HostReading reading = read_host("n1", smi_xml({{}}));
  reading.problem = "no answer";
  Snapshot fabric;
  set_observed(fabric, {{"n1", reading}, {"n2", {.problem = "no route"}}});
  EXPECT_EQ(hosts_of(fabric).at(0).clique, std::string(kRackUuid) + ".32766");
  const Conclusion conclusion = FabricEvidence(fabric).recheck({"n1", "n2"});
  EXPECT_THAT(conclusion.findings, IsEmpty());
  ASSERT_EQ(conclusion.untested.size(), 2U);
  EXPECT_THAT(conclusion.untested[0].message, HasSubstr("cannot be read: no answer"));
}

TEST(Observed, AZeroUuidOnAGb200IsAFaultWithoutAStateColumnToo) {
  const auto query = [](const char* model, const char* uuid, int clique) {
    return observed_host(
        fmt::format("name, fabric.clusterUuid, fabric.cliqueId\n{}, {}, {}\n", model, uuid, clique));
  };
  EXPECT_EQ(query("NVIDIA GB200", kZeroUuid, 0).faults(), "gpu0: it has joined no NVLink domain");
  EXPECT_EQ(query("NVIDIA GB200", kRackUuid, 7).faults(), "");
  EXPECT_EQ(query("NVIDIA H100", kZeroUuid, 0).faults(), "");
}

TEST(Observed, AGpuThatVanishesIsMissedUntilItOrAnotherIsBack) {
  const auto listing = [](const Strings& uuids) {
    std::string text = "index, uuid, fabric.clusterUuid, fabric.cliqueId\n";
    for (size_t i = 0; i < uuids.size(); ++i)
      text += fmt::format("{}, GPU-{}, {}, 7\n", i, uuids[i], kRackUuid);
    return text;
  };
  const std::string whole = listing({"0", "b", "c"}) + listed_links(0, {});
  const std::string renumbered = listing({"0", "c"}) + listed_links(0, {});
  const Host host = host_after({whole, renumbered, renumbered});
  EXPECT_EQ(host.faults(), "gpu1: the driver no longer lists it");
  EXPECT_EQ(host.gpus.at(1).uuid + " " + host.gpus.at(2).uuid, "GPU-b GPU-c");
  EXPECT_EQ(host_after({whole, renumbered, listing({"0", "new", "c"})}).faults(), "");
  EXPECT_EQ(host_after({smi_xml({{}, {}}), smi_xml({{}})}).faults(), "gpu1: the driver no longer lists it");
  EXPECT_THAT(test::refusal([&] { host_after({whole, listing({"0"})}); }), HasSubstr("cut off"));
}

TEST(Observed, LinksOrADomainThatAreNoLongerShownAreNoPass) {
  const std::string bare = smi_xml({{}, {}});
  const auto with_links = [&](size_t count) {
    const Strings states(count, "53.125 GB/s");
    return bare + listed_links(0, states) + listed_links(1, states) + listed_links(0, {"Data Tx: 2 KiB"});
  };
  EXPECT_EQ(host_after({with_links(3), with_links(2), with_links(2)}).faults(),
            "gpu0: 1 of 3 NVLinks is down (link 2); gpu1: 1 of 3 NVLinks is down (link 2)");
  const Host unlisted = host_after({with_links(3), bare, bare});
  EXPECT_EQ(unlisted.unread, "it no longer lists all the NVLinks of gpu[0-1]");
  EXPECT_EQ(unlisted.faults(), "");
  // A virtual machine may never list any.
  for (const Host& host : {host_after({with_links(3), bare, with_links(3)}), host_after({bare, bare})})
    EXPECT_EQ(host.unread + host.faults(), "");
  EXPECT_EQ(host_after({smi_xml({{}}), smi_xml({{.model = "", .uuid = kZeroUuid, .clique = 0}})}).faults(),
            "gpu0: it has left its NVLink domain");
}

}  // namespace
}  // namespace muster::nvlink
