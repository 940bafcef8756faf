#include "features/preflight/gang_backend.h"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/tcp.h"
#include "formats/doc/parse.h"
#include "node/agent/rules.h"

namespace muster::preflight {

std::string secret_of(const Meeting& meeting) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(meeting.identity.data()), meeting.identity.size(),
         digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string probe_beside_program() {
  return std::filesystem::path(own_program_path()).replace_filename("muster-probe");
}

GangBackend::GangBackend(const Meeting& meeting)
    : AgentBackend(kAgentTimeout, secret_of(meeting)), meeting_(meeting), everyone_(meeting.testers) {
  everyone_.insert(everyone_.end(), meeting.listeners.begin(), meeting.listeners.end());
  for (const std::string& name : everyone_) session().expect(name);
  if (everyone_.size() > 1) session().listen(bracketed(meeting.listen_host), meeting.port);
  try {
    own_agent_.emplace(meeting.self, LauncherSpec{{probe_beside_program(), "agent", "--node", meeting.self}},
                       session());
  } catch (const CouldNotTest& error) {
    faults_[meeting.self] = error.what();
  }
}

bool GangBackend::is_missing(const std::string& name) const {
  return !session().is_ready(name) && !faults_.contains(name);
}

Strings GangBackend::missing() const {
  Strings names;
  std::ranges::copy_if(everyone_, std::back_inserter(names),
                       [&](const std::string& name) { return is_missing(name); });
  return names;
}

std::map<std::string, Doc> GangBackend::greetings() {
  std::map<std::string, Doc> greetings = {{meeting_.self, meeting_.greeting}};
  for (const std::string& name : everyone_) {
    if (name != meeting_.self && session().is_ready(name))
      greetings[name] = parse_json(session().greeting(name), "the greeting of " + name);
  }
  return greetings;
}

Cluster GangBackend::inventory() {
  const std::string late =
      "it did not arrive within " +
      format_duration(std::chrono::round<std::chrono::seconds>(waited_.value_or(current_time() - opened_)));
  std::vector<Node> nodes;
  for (const std::string& name : meeting_.testers) {
    nodes.push_back({.name = name});
    if (!session().is_ready(name)) nodes.back().not_ready = is_missing(name) ? late : faults_.at(name);
  }
  return Cluster(std::move(nodes));
}

void GangBackend::open(const Strings& nodes, Cluster& cluster) {
  working_ = {nodes.begin(), nodes.end()};
  survey(nodes, cluster);
  std::erase_if(working_, [&](const std::string& node) { return !cluster.find(node)->not_ready.empty(); });
}

std::vector<Event> GangBackend::wait(Time until) {
  std::vector<Event> events = turn(until);
  // Latecomers and listeners come and go without any bearing on the verdict.
  std::erase_if(events, [&](const Event& event) {
    const auto* lost = std::get_if<NodeLost>(&event);
    return lost != nullptr && !working_.contains(lost->node);
  });
  return events;
}

std::vector<Event> GangBackend::turn(Time until) {
  Poller poller;
  poller.wake_by(until);
  session().watch(poller);
  if (own_agent_) own_agent_->watch(poller);
  poller.wait();
  std::vector<Event> events;
  session().collect(events);
  for (const Event& event : events) {
    const auto* lost = std::get_if<NodeLost>(&event);
    if (lost == nullptr) continue;
    if (waited_ || lost->node == meeting_.self) {
      faults_[lost->node] = lost->message;
    } else {
      session().forget(lost->node);
    }
  }
  return events;
}

void GangBackend::let_go(const std::string& name, const std::string& parting) {
  session().dismiss_one(name, parting);
  await_departure({name});
}

void GangBackend::let_all_go(const std::string& parting) {
  session().dismiss(parting);
  await_departure(everyone_);
}

void GangBackend::await_departure(const Strings& names) {
  const Time limit = current_time() + std::chrono::seconds(10);
  const auto is_here = [&](const std::string& name) { return session().is_ready(name); };
  while (current_time() < limit && std::ranges::any_of(names, is_here)) turn(limit);
}

}  // namespace muster::preflight
