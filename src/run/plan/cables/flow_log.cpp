#include "run/plan/cables/flow_log.h"

#include <algorithm>

namespace muster::cables {

FlowLog::FlowLog(const CableSite& site, std::span<const Job> all_jobs) : routes(site.graph) {
  const diagnosis::CableGraph& graph = site.graph;
  std::vector<Ipv4> hops;
  std::vector<size_t> ends = {0};
  FlowResult read;
  for (const Job& job : all_jobs) {
    if (job.trial.cohort != site.cohort || job.trial.test != kPathsTest || !job.result) continue;
    const std::optional<std::string>& records = job.result->observation.records;
    if (!records && !is_cut_short(job.result->reason)) failures.push_back(job.result->message);
    for (std::string_view rest = records ? std::string_view(*records) : ""; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      if (!read_flow(line, read) || read.sent == 0 || read.sent > INT32_MAX) continue;
      const Flow flow{.from = graph.endpoint_at(read.from),
                      .to = graph.endpoint_at(read.to),
                      .port = static_cast<uint16_t>(read.port),
                      .round = static_cast<uint8_t>(jobs.size()),
                      .mode = read.mode,
                      .loaded = read.loaded,
                      .limited = read.limited,
                      .answered = !read.hops.empty() && read.hops[0] != 0,
                      .sent = static_cast<int32_t>(read.sent),
                      .lost = static_cast<int32_t>(read.lost),
                      .queue_us = static_cast<float>(read.queue_us),
                      .megabits = static_cast<float>(read.megabits)};
      if (flow.from < 0 || flow.to < 0) continue;
      flows.push_back(flow);
      hops.insert(hops.end(), read.hops.begin(), read.hops.end());
      ends.push_back(hops.size());
    }
    jobs.push_back(job.name);
  }
  const auto trace_of = [&](size_t i) {
    return diagnosis::Trace{flows[i].from, flows[i].to,
                            std::span(hops).subspan(ends[i], ends[i + 1] - ends[i]), flows[i].arrived()};
  };
  for (size_t i = 0; i < flows.size(); ++i) routes.learn(trace_of(i));
  for (size_t i = 0; i < flows.size(); ++i) {
    flows[i].route = routes.route(trace_of(i));
    const int leaf = graph.leaf_of(flows[i].from);
    if (leaf < 0 || !flows[i].answered || (i > 0 && flows[i - 1].from == flows[i].from)) continue;
    // Under bridging leaves the first router is further up, and is no host's port.
    const diagnosis::PartId into = graph.part_into(hops[ends[i]]);
    if (into != diagnosis::kNoPart && graph.tail_of(into) < 0 && graph.head_of(into) != leaf)
      strays[flows[i].from] = into;
  }
}

}  // namespace muster::cables
