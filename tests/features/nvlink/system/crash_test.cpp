#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "base/random.h"
#include "features/nvlink/model/layout.h"
#include "features/nvlink/model/members.h"
#include "features/nvlink/rpc/client.h"
#include "served.h"

namespace muster::test {
namespace {

using Verb = nvlink::PartitionEdit::Verb;

struct Asked {
  Verb verb = Verb::kCreate;
  std::string name;
  std::set<std::string> gpus;
};

/// The rules again, as sets of names, where a GPU could be in two partitions.
struct PlainModel {
  std::map<std::string, std::set<std::string>> partitions;

  explicit PlainModel(const nvlink::NvlinkDomain& domain) {
    for (const nvlink::Partition& partition : domain.partitions) partitions[partition.name];
    for (const nvlink::DomainGpu& gpu : domain.gpus) {
      if (const auto* home = nvlink::find_partition(domain.partitions, gpu.partition))
        partitions[home->name].insert(gpu.name());
    }
  }

  /// False if the rules forbid it.
  bool carry_out(const Asked& asked) {
    if (partitions.contains(asked.name) == (asked.verb == Verb::kCreate)) return false;
    std::set<std::string>& members = partitions[asked.name];
    for (const std::string& gpu : asked.gpus) {
      const auto holds = [&](const auto& partition) { return partition.second.contains(gpu); };
      if (asked.verb == Verb::kRemove ? members.erase(gpu) == 0 : std::ranges::any_of(partitions, holds))
        return false;
      if (asked.verb != Verb::kRemove) members.insert(gpu);
    }
    if (asked.verb == Verb::kDelete) partitions.erase(asked.name);
    return true;
  }
};

/// What a line of the log says was done.
Asked asked_in(const std::string& description) {
  const std::map<std::string_view, Verb> verbs = {{"created", Verb::kCreate},
                                                  {"deleted", Verb::kDelete},
                                                  {"added", Verb::kAdd},
                                                  {"removed", Verb::kRemove}};
  const std::vector<std::string_view> words = split_words(description);
  const size_t open = description.find('(') + 1;
  Asked asked{verbs.at(words[0]), description.substr(open, description.find(')') - open)};
  for (const std::string_view word : words) {
    if (asked.verb == Verb::kDelete || !word.starts_with("worker")) continue;
    const nvlink::PartitionMember member = nvlink::parse_members({std::string(word)}).at(0);
    for (const int index : member.gpus) asked.gpus.insert(fmt::format("{}:{}", member.host, index));
  }
  return asked;
}

struct History {
  std::mutex mutex;
  std::map<uint64_t, Asked> acknowledged;
  std::atomic<size_t> count = 0;
  std::atomic<size_t> conflicts = 0;
};

void compete(const std::stop_token& stop, const std::string& address, uint64_t seed, History& history) {
  nvlink::Client client({.address = address});
  Random random(seed);
  while (!stop.stop_requested()) {
    Asked asked{static_cast<Verb>(random.below(4)), fmt::format("p{}", random.below(4))};
    for (size_t i = random.below(2); i < 2 && asked.verb != Verb::kDelete; ++i)
      asked.gpus.insert(fmt::format("worker{}:{}", 1 + random.below(2), random.below(4)));
    try {
      const nvlink::Done done = client.edit(
          asked.verb, {.name = asked.name, .gpus = {.members = {asked.gpus.begin(), asked.gpus.end()}}});
      const std::lock_guard lock(history.mutex);
      EXPECT_TRUE(history.acknowledged.emplace(done.revision, asked).second)
          << "revision given twice: " << done.revision;
      ++history.count;
    } catch (const nvlink::Refusal& refusal) {
      if (refusal.code() == nvlink::Code::kGpuInUse) ++history.conflicts;
    } catch (const CouldNotTest&) {
      std::this_thread::sleep_for(20ms);
    }
  }
}

TEST_F(ServedFabric, RacingClientsAndKillsLoseNothingAndShareNoGpu) {
  serve();
  done("delete default");
  nvlink::Client reader({.address = server->address(), .timeout = 1min});
  const nvlink::Snapshot first = reader.snapshot();
  History history;
  {
    std::vector<std::jthread> clients;
    for (uint64_t seed = 1; seed <= 6; ++seed)
      clients.emplace_back(compete, server->address(), seed, std::ref(history));
    for (int kill = 0; kill <= 8; ++kill) {
      const size_t wanted = history.count + 25;
      ASSERT_TRUE(eventually([&] { return history.count >= wanted; })) << server->errors();
      if (kill == 8) break;
      server->kill(SIGKILL);
      server->start();
    }
  }
  server->kill(SIGKILL);
  server->start();
  EXPECT_GT(history.conflicts, 0U);

  nvlink::Client checker({.address = server->address(), .timeout = 1min});
  const nvlink::Snapshot last = checker.snapshot();
  PlainModel model(first.domains.at(0));
  for (uint64_t revision = first.revision; revision < last.revision;) {
    const std::vector<nvlink::Change> changes = checker.changes(revision);
    ASSERT_THAT(changes, testing::Not(IsEmpty()));
    for (const nvlink::Change& change : changes) {
      ASSERT_EQ(change.revision, ++revision);
      if (change.who == "server") continue;
      const Asked logged = asked_in(change.description);
      ASSERT_TRUE(model.carry_out(logged)) << revision << ": " << change.description;
      if (const auto promised = history.acknowledged.extract(revision)) {
        const Asked& asked = promised.mapped();
        EXPECT_EQ(std::tie(asked.verb, asked.name, asked.gpus),
                  std::tie(logged.verb, logged.name, logged.gpus));
      }
    }
  }
  EXPECT_EQ(history.acknowledged.size(), 0U) << "acknowledged, and not in the log";
  EXPECT_EQ(model.partitions, PlainModel(last.domains.at(0)).partitions);
}

TEST_F(ServedFabric, AFollowerNoticesChangesOutagesAndRestarts) {
  serve();
  nvlink::Client client({.address = server->address(), .timeout = 1min});
  const uint64_t revision = client.snapshot().revision;
  EXPECT_FALSE(client.wait_for_change(revision, 50ms));
  {
    const std::jthread changer([&] { done("remove default worker2"); });
    EXPECT_TRUE(client.wait_for_change(revision, 1min));
  }
  server->kill(SIGKILL);
  EXPECT_THROW(client.wait_for_change(revision + 1, 1min), CouldNotTest);
  server->start();
  EXPECT_TRUE(client.wait_for_change(revision + 1, 1min));
  EXPECT_THAT(nvlink::members_of(client.snapshot().domains.at(0), nvlink::kNoPartition),
              ElementsAre("worker2:0-3"));
}

}  // namespace
}  // namespace muster::test
