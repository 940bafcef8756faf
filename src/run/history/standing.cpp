#include "run/history/standing.h"

#include <algorithm>
#include <map>

#include "run/plan/retest/retest.h"

namespace muster::history {
namespace {

void forget_superseded(const Run& run, const Convictions& fresh, Convictions& all) {
  // By name, whether this run singles it out.
  std::map<std::string, bool> named;
  for (const Conviction& one : fresh) {
    named[one.name] |= one.convicted;
    for (const std::string& other : one.others) named.try_emplace(other, false);
  }
  const bool real = reached_real_nodes(run.header);
  std::erase_if(all, [&](Conviction& old) {
    if (is_lasting(old) || old.is_real() != real || (!real && old.backend != run.header.backend))
      return false;
    const auto again = [&](const std::string& name) {
      const auto found = named.find(name);
      return found != named.end() && (found->second || !old.convicted);
    };
    return again(old.name) && std::ranges::all_of(old.others, again);
  });
}

}  // namespace

void end_conviction(Conviction& conviction, Time when, const std::string& run) {
  conviction.ended = when;
  conviction.ended_by = run;
  conviction.test.reset();
}

void weigh_run(const Run& run, const Verdict& verdict, Convictions& all) {
  const Acquittals acquittals(run, verdict, run.cluster.nodes().size());
  for (Conviction& one : all) {
    if (!one.ended && acquittals.clears(one))
      end_conviction(one, one.is_real() ? *run.status.ended : run.header.started, run.header.id);
  }
  Convictions fresh = convictions_of(run, verdict);
  if (fresh.empty()) return;
  if (!retest::is_retest(run.workflows[0].spec)) forget_superseded(run, fresh, all);
  std::multimap<std::string, size_t> standing;
  for (size_t i = 0; i < all.size(); ++i) {
    if (!all[i].ended) standing.emplace(all[i].name, i);
  }
  for (Conviction& one : fresh) {
    const auto [first, last] = standing.equal_range(one.name);
    if (std::none_of(first, last, [&](const auto& entry) { return same_conviction(all[entry.second], one); }))
      all.push_back(std::move(one));
  }
}

std::set<std::string> convicted_nodes(const Convictions& all) {
  std::set<std::string> nodes;
  for (const Conviction& one : all) {
    if (!one.ended && one.is_real() && one.is_of_node()) nodes.insert(one.name);
  }
  return nodes;
}

std::set<std::string> convicted_since(const Convictions& all, const RunHeader& run, Time since) {
  std::set<std::string> names;
  for (const Conviction& one : all) {
    const bool alike = reached_real_nodes(run) ? one.is_real() : one.backend == run.backend;
    if (one.convicted && alike && one.ended.value_or(Time::max()) >= since) names.insert(one.name);
  }
  return names;
}

Convictions tests_of(const Convictions& all, const std::string& name, const std::string& backend) {
  Convictions found;
  std::ranges::copy_if(all, std::back_inserter(found), [&](const Conviction& one) {
    return !one.ended && one.names(name) && (backend.empty() || one.backend == backend);
  });
  if (found.empty()) return found;
  const bool lasting = std::ranges::any_of(found, is_lasting);
  const Conviction latest = found.back();
  std::erase_if(found, [&](const Conviction& one) {
    if (lasting) return !is_lasting(one);
    // What a failed retest adds belongs with what it retested.
    return latest.convicted ? !one.convicted || one.backend != latest.backend : one.run != latest.run;
  });
  return found;
}

}  // namespace muster::history
