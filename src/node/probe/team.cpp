#include "node/probe/team.h"

#include <fmt/core.h>

#include <map>

#include "base/process.h"
#include "base/random.h"
#include "base/version.h"

namespace muster::probe {
namespace {

enum RosterField { kWork, kHost, kLocalRanks };

}  // namespace

Team::Team(Participant& node, int local_ranks, RankGroups seating)
    : node_(node), seating_(std::move(seating)), barrier_(local_ranks), slots_(local_ranks) {
  node.link().heed_peers(true);
  const std::string work = fmt::format("muster-probe {} {}", version(), describe_work(node.options));
  roster_ = unpack<Roster>(exchange_nodes(pack_list({work, host_name(), pack(local_ranks)}),
                                          [this](const Strings& entries) { return enrol(entries); }));
}

Strings Team::enrol(const Strings& entries) {
  const std::string work = unpack_list(entries[0]).at(kWork);
  Strings hosts;
  std::map<std::string, int> nodes_on;
  int ranks = 0;
  for (const std::string& entry : entries) {
    const Strings fields = unpack_list(entry);
    if (fields.at(kWork) != work) {
      throw Failure(Cause::kSetup, fmt::format("node {} runs '{}', but node 0 runs '{}'", hosts.size(),
                                               fields[kWork], work));
    }
    ++nodes_on[hosts.emplace_back(fields.at(kHost))];
    ranks += counts_.emplace_back(unpack<int>(fields.at(kLocalRanks)));
  }
  Roster roster{.seed = Random(current_time().time_since_epoch().count()).next(), .ranks = ranks};
  Strings answers;
  for (size_t node = 0; node < entries.size(); ++node) {
    roster.nodes_on_host = nodes_on[hosts[node]];
    answers.push_back(pack(roster));
    roster.first_rank += counts_[node];
  }
  return answers;
}

void Team::run(const std::function<void(Rank&)>& work) {
  node_.in_parallel(static_cast<int>(slots_.size()), [&](int local) {
    Rank rank(*this, local);
    work(rank);
  });
}

std::string Team::exchange_nodes(const std::string& mine, const Decide& decide) {
  ControlChannel& link = node_.link();
  const Duration timeout = node_.options.timeout;
  // Only node 0 knows who is missing, so the others give it time to say.
  const Time deadline = current_time() + (node_.place.node == 0 ? timeout : timeout + timeout / 4);
  const auto receive = [&](int from) {
    std::optional<std::string> message = link.receive(from, deadline);
    if (!message)
      throw Failure(Cause::kPeer, fmt::format("no word from node {} in {}", from, format_duration(timeout)));
    return std::move(*message);
  };

  if (node_.place.node != 0) {
    link.send(0, mine);
    return receive(0);
  }
  Strings all = {mine};
  for (int from = 1; from < node_.place.nodes; ++from) all.push_back(receive(from));
  const Strings answers = decide(all);
  for (int to = 1; to < node_.place.nodes; ++to) link.send(to, answers.at(to));
  return answers.at(0);
}

std::string Team::exchange_ranks(int local, std::string mine, const Decide& decide) {
  const auto decide_for_nodes = [&](const Strings& nodes) {
    Strings all;
    for (const std::string& node : nodes) {
      for (std::string& rank : unpack_list(node)) all.push_back(std::move(rank));
    }
    if (std::ssize(all) != roster_.ranks) throw_malformed();
    Strings answers = decide(all);
    answers.resize(all.size(), std::string(answers.at(0)));
    Strings by_node;
    auto next = answers.begin();
    for (const int count : counts_) {
      by_node.push_back(pack_list({next, next + count}));
      next += count;
    }
    return by_node;
  };

  // These waits need no limit: a local rank that is stuck has one of its own.
  slots_[local] = std::move(mine);
  barrier_.arrive_and_wait();
  if (local == 0) {
    Strings answers = unpack_list(exchange_nodes(pack_list(slots_), decide_for_nodes));
    if (answers.size() != slots_.size()) throw_malformed();
    slots_ = std::move(answers);
  }
  barrier_.arrive_and_wait();
  return std::move(slots_[local]);
}

}  // namespace muster::probe
