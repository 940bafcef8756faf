#include "features/preflight/nvsentinel_gang.h"

#include <fmt/core.h>

#include "base/poller.h"
#include "features/preflight/map_file.h"
#include "features/preflight/rank_shares.h"

namespace muster::preflight {
namespace {

/// Null if the pod is not told its place in the job.
Doc launcher_index(Environment& env) {
  if (const auto stated = parse_int(env["MUSTER_PREFLIGHT_NODE_RANK"])) return *stated;
  // Any other rendezvous of torchrun's gives out the ranks when the job starts, whatever the indices are.
  if (const std::string& backend = env["PET_RDZV_BACKEND"]; !backend.empty() && backend != "static")
    return {};
  // Grove's index within a scaling group comes before those of the workloads that it may be built from.
  for (const char* name :
       {"PET_NODE_RANK", "GROVE_PCSG_POD_INDEX", "LWS_WORKER_INDEX", "JOB_COMPLETION_INDEX"}) {
    if (const auto index = parse_int(env[name])) return *index;
  }
  return {};
}

Roster roster_of_peers(const Strings& pods, const Arrivals& arrivals) {
  Roster listed{
      .order_unknown =
          "NVSentinel sorts its peers by name, and not every pod brought a fixed node rank of its own"};
  Roster indexed{.members = std::vector<GangMember>(pods.size()), .source = "the pods' own indices"};
  size_t placed = 0;
  for (const std::string& pod : pods) {
    const auto found = arrivals.greetings.find(pod);
    const Doc greeting = found == arrivals.greetings.end() ? Doc() : found->second;
    listed.members.push_back({.name = pod, .node = greeting["node"].text()});
    const auto index = static_cast<size_t>(greeting["index"].integer(pods.size() == 1 ? 0 : -1));
    if (index >= pods.size() || !indexed.members[index].name.empty()) continue;
    indexed.members[index] = listed.members.back();
    ++placed;
  }
  return placed == pods.size() ? indexed : listed;
}

/// The layout stands in NVSentinel's configuration, for all jobs alike. That it does not fit one is no
/// mistake of that job's.
SeatedMap seat_peers(const Roster& roster, const JobLayout& layout, const Arrivals& arrivals,
                     int ranks_each) {
  try {
    return seat_in_blocks(roster, layout, arrivals, ranks_each);
  } catch (const InvalidInput& error) {
    if (roster.members.size() > 1) throw CouldNotTest(error.what());
    SeatedMap seated = seat_in_blocks(roster, {}, arrivals, ranks_each);
    seated.warnings.push_back(fmt::format("the pod is checked without the layout: {}", error.what()));
    return seated;
  }
}

}  // namespace

NvsentinelGang::NvsentinelGang(Environment env, const PreflightSettings& settings)
    : env_(std::move(env)), settings_(settings) {
  if (const std::string& text = env_[variables::kLayout]; !text.empty())
    layout_ = read_layout(text, variables::kLayout);
}

const Meeting& NvsentinelGang::meeting() {
  const std::string& folder = env_["GANG_CONFIG_DIR"];
  if (folder.empty() || env_["POD_NAME"].empty()) {
    if (!meeting_) meeting_ = meeting_of({{env_["POD_NAME"] = env_["NODE_NAME"], ""}});
    return *meeting_;
  }
  for (const Time limit = current_time() + settings_.peer_timeout;;
       pause_for(std::chrono::milliseconds(100))) {
    const int64_t expected = parse_int(trim(read_if_there(folder + "/expected_count"))).value_or(0);
    const std::string lines = read_if_there(folder + "/peers");
    Peers peers;
    for (const std::string_view line : split(lines, '\n')) {
      const auto fields = split(trim(line), ';');
      if (fields.size() >= 2) peers.emplace(trim(fields[0]), trim(fields[1]));
    }
    if (expected > 0 && std::ssize(peers) >= expected && peers.contains(env_["POD_NAME"])) {
      if (peers != peers_) meeting_ = meeting_of(peers_ = std::move(peers));
      return *meeting_;
    }
    if (interrupt_signal() != 0) throw CouldNotTest("the check was interrupted");
    if (current_time() >= limit)
      throw CouldNotTest("NVSentinel listed {} of {} within {}", peers.size(), count_of(expected, "peer"),
                         format_duration(settings_.peer_timeout));
  }
}

Meeting NvsentinelGang::meeting_of(const Peers& peers) {
  const auto& [leader, address] = *peers.begin();
  Meeting meeting{.identity = env_["GANG_ID"] + read_if_there(env_[variables::kSecretFile]),
                  .self = env_["POD_NAME"],
                  .leader_host = address,
                  .listen_host = address,
                  .port = settings_.port > 0 ? settings_.port : kPodMeetingPort,
                  .leader_label = leader,
                  .greeting = Doc::object({{"node", env_["NODE_NAME"]}, {"index", launcher_index(env_)}}),
                  .gang = env_["GANG_ID"].empty() ? env_["POD_NAME"] : env_["GANG_ID"]};
  for (const auto& [pod, its_address] : peers) {
    meeting.testers.push_back(pod);
    meeting.identity += fmt::format("\n{} {}", pod, its_address);
  }
  meeting.seat = [this, pods = meeting.testers](const Arrivals& arrivals) {
    return seat_peers(roster_of_peers(pods, arrivals), layout_, arrivals, settings_.ranks_per_node);
  };
  return meeting;
}

}  // namespace muster::preflight
