#include "features/nvlink/control/controller.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "base/version.h"
#include "features/nvlink/model/hosts.h"
#include "model/findings/reason.h"

namespace muster::nvlink {
namespace {

/// A server runs for months, over which the monotonic clock drifts from the time of day.

std::string state_words(const Host& host) {
  std::string words = !host.disagreement.empty() ? host.disagreement
                      : host.gpus.empty()        ? "unknown"
                      : host.clique.empty()      ? "in no clique"
                                                 : "in clique " + host.clique;
  if (!host.unread.empty()) return words + ", cannot be read";
  words += ", " + count_of(host.gpus.size(), "GPU");
  return host.faults().empty() ? words : fmt::format("{} ({})", words, host.faults());
}

Effect observed_news(const Snapshot& before, const Snapshot& after) {
  std::map<std::string, std::string> known;
  for (const Host& host : hosts_of(before)) known[host.name] = state_words(host);
  std::map<std::string, Strings> hosts_by_news;
  std::set<std::string> changed;
  for (const Host& host : hosts_of(after)) {
    const std::string words = state_words(host);
    if (known[host.name] == words) continue;
    hosts_by_news[host.unread.empty() ? words : words + ": " + host.unread].push_back(host.name);
    changed.insert(host.name);
  }
  Effect effect;
  for (const Snapshot* snapshot : {&before, &after}) {
    for (const NvlinkDomain& domain : snapshot->domains) {
      const bool touched =
          std::ranges::any_of(domain.gpus, [&](const DomainGpu& gpu) { return changed.contains(gpu.host); });
      if (touched && !contains(effect.domains, domain.name)) effect.domains.push_back(domain.name);
    }
  }
  Strings news;
  for (const auto& [words, hosts] : hosts_by_news) news.push_back(compress_hostlist(hosts) + ": " + words);
  effect.description = join(news, "; ");
  return effect;
}

}  // namespace

PartitionController::PartitionController(std::vector<DomainDescription> descriptions,
                                         const ObservedHosts& observed, const std::string& folder,
                                         Missing missing, Log log)
    : log_(std::move(log)), store_(folder), verdicts_(store_.verdicts()) {
  Restored restored = restore_domains(std::move(descriptions), store_.domains(), missing);
  for (const std::string& name : restored.set_aside)
    log_(fmt::format("the stored domain {} is no longer described; it is kept, and not served", name));
  Snapshot first{.revision = store_.revision(), .domains = std::move(restored.domains)};
  std::map<std::string, HostReading> earlier;
  if (missing != Missing::kForget) earlier = store_.readings();
  for (const std::string& host : observed.names)
    first_readings_[host] = earlier.contains(host) ? earlier[host] : HostReading{.problem = kNotReadYet};
  // The description may be another than last time, so those who follow must look again.
  Effect effect{.description = fmt::format("started muster {}", version())};
  for (const NvlinkDomain& domain : first.domains) {
    effect.domains.push_back(domain.name);
    for (const DomainGpu& gpu : domain.gpus) {
      if (first_readings_.contains(gpu.host))
        throw InvalidInput(gpu.host + " cannot be both modelled and observed");
      earlier.erase(gpu.host);
    }
  }
  if (observed.with_earlier) first_readings_.merge(earlier);
  set_observed(first, first_readings_);
  if (missing == Missing::kForget) store_.forget_readings();
  write(first, {"server"}, effect, restored.superseded);
  show(std::move(first));
}

std::shared_ptr<const Snapshot> PartitionController::snapshot() const {
  const std::lock_guard lock(showing_);
  return snapshot_;
}

std::shared_ptr<const Snapshot> PartitionController::snapshot_after(uint64_t revision,
                                                                    Duration patience) const {
  std::unique_lock lock(showing_);
  shown_.wait_for(lock, patience, [&] { return snapshot_->revision != revision; });
  return snapshot_;
}

std::vector<Change> PartitionController::changes(std::optional<uint64_t> after, const std::string& domain) {
  const std::lock_guard lock(changing_);
  return store_.changes(after, domain);
}

std::string PartitionController::metrics() const {
  std::unique_lock lock(showing_);
  const std::shared_ptr<const Snapshot> snapshot = snapshot_;
  const Verdicts verdicts = verdicts_;
  lock.unlock();
  return expose_metrics(*snapshot, verdicts);
}

Done PartitionController::change(const Caller& caller, const std::function<Effect(Snapshot&)>& edit) {
  const std::lock_guard lock(changing_);
  Snapshot next = *snapshot();
  const Effect effect = edit(next);
  try {
    if (!effect.domains.empty()) write(next, caller, effect);
  } catch (const CouldNotTest& error) {
    throw Refusal(Code::kStorage, error.what());
  }
  Done done{effect.description, next.revision, effect.partition};
  show(std::move(next));
  return done;
}

Done PartitionController::record(const std::vector<HostVerdict>& verdicts) {
  const std::lock_guard lock(changing_);
  const std::shared_ptr<const Snapshot> present = snapshot();
  std::set<std::string> hosts;
  for (const Host& host : hosts_of(*present)) hosts.insert(host.name);
  Verdicts news;
  for (const HostVerdict& verdict : verdicts) {
    if (!enum_from<Outcome>(verdict.result))
      throw InvalidInput("a result is one of " + join(all_names<Outcome>(), ", "));
    if (hosts.contains(verdict.host)) news[verdict.host] = {verdict.result, current_time()};
  }
  try {
    store_.write(news);
  } catch (const CouldNotTest& error) {
    throw Refusal(Code::kStorage, error.what());
  }
  const std::lock_guard showing(showing_);
  for (const auto& [host, verdict] : news) verdicts_[host] = verdict;
  return {"kept " + count_of(news.size(), "verdict"), present->revision};
}

void PartitionController::observe(const std::map<std::string, HostReading>& readings) {
  const std::lock_guard lock(changing_);
  Snapshot next = *snapshot();
  set_observed(next, readings);
  try {
    store_.write(readings);
    if (const Effect effect = observed_news(*snapshot(), next); !effect.description.empty())
      write(next, {"observer"}, effect);
  } catch (const CouldNotTest& error) {
    // A full disk must not hide a fault.
    log_(error.what());
  }
  show(std::move(next));
}

void PartitionController::write(Snapshot& next, const Caller& caller, const Effect& effect,
                                const Strings& dropped) {
  const Change change{++next.revision, format_time(current_time()), caller.who, caller.gateway,
                      effect.domains,  effect.description};
  std::vector<const NvlinkDomain*> domains;
  for (const NvlinkDomain& domain : next.domains) {
    if (!domain.is_observed() && contains(effect.domains, domain.name)) domains.push_back(&domain);
  }
  store_.write(change, domains, dropped);
  log_(fmt::format("revision {} by {}: {}", change.revision, change.who, change.description));
}

void PartitionController::show(Snapshot next) {
  auto shown = std::make_shared<const Snapshot>(std::move(next));
  const std::lock_guard lock(showing_);
  snapshot_.swap(shown);
  shown_.notify_all();
}

}  // namespace muster::nvlink
