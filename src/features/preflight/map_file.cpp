#include "features/preflight/map_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/poller.h"

namespace muster::preflight {

std::string read_if_there(const std::string& path) {
  try {
    return path.empty() ? "" : read_file(path);
  } catch (const InvalidInput&) {
    return "";
  }
}

MapFile::MapFile(Environment env, const PreflightSettings& settings)
    : path_(env[variables::kMap]),
      uid_(env[variables::kPodUid]),
      name_(env[variables::kPodName]),
      secret_path_(env[variables::kSecretFile]),
      settings_(settings) {
  if (uid_.empty() && name_.empty())
    throw InvalidInput("set {} or {}, so that the pod can find itself in the map", variables::kPodUid,
                       variables::kPodName);
}

const Meeting& MapFile::meeting() {
  const Time began = current_time();
  for (read_again(); !meeting_; read_again()) {
    if (interrupt_signal() != 0) throw CouldNotTest("the check was interrupted");
    if (current_time() - began >= (map_ ? settings_.peer_timeout : settings_.map_timeout)) give_up();
    pause_for(std::chrono::milliseconds(100));
  }
  return *meeting_;
}

void MapFile::read_again() {
  std::string bytes = read_if_there(path_);
  if (bytes.empty()) bytes = read_if_there(path_ + ".gz");
  std::string secret = read_if_there(secret_path_);
  if (bytes.empty() || (bytes == bytes_ && secret == secret_)) return;
  bytes_ = std::move(bytes);
  secret_ = std::move(secret);
  map_ = read_map(bytes_, path_);
  meeting_.reset();
  if (is_usable()) meeting_ = meeting_of_map();
}

const GangMember* MapFile::own_member() const {
  const std::vector<GangMember>& members = map_->roster.members;
  const auto found = uid_.empty() ? std::ranges::find(members, name_, &GangMember::name)
                                  : std::ranges::find(members, uid_, &GangMember::uid);
  return found == members.end() ? nullptr : &*found;
}

bool MapFile::is_usable() const {
  const GangMember* self = own_member();
  // A map of other pods is an earlier attempt's.
  if (self == nullptr && !map_->roster.members.empty()) return false;
  if (!map_->refused.empty()) throw InvalidInput(map_->refused);
  if (!map_->obstacle.empty()) throw CouldNotTest(map_->obstacle);
  if (self == nullptr || !map_->awaited.empty()) return false;
  if (!self->absent.empty()) throw CouldNotTest("the map expects no check from this pod: " + self->absent);
  return !std::ranges::find(map_->roster.members, "", &GangMember::absent)->address.empty();
}

Meeting MapFile::meeting_of_map() const {
  const std::vector<GangMember>& members = map_->roster.members;
  std::map<std::string_view, int> pods_on;
  for (const GangMember& member : members) ++pods_on[member.node];
  Meeting meeting{.identity = join({secret_, map_->gang, map_->attempt}, "\n"),
                  .port = settings_.port > 0 ? settings_.port : kPodMeetingPort,
                  .greeting = Doc::object(),
                  .gang = map_->gang,
                  .attempt = map_->attempt};
  const GangMember* self = own_member();
  SeatedMap seated{*map_};
  for (const GangMember& member : members) {
    // Messages then name nodes, which are what an operator acts on.
    const std::string name = member.node.empty()         ? member.name
                             : pods_on[member.node] == 1 ? member.node
                                                         : member.node + "/" + member.name;
    seated.names.push_back(name);
    if (&member == self) meeting.self = name;
    if (!member.absent.empty()) continue;
    if (meeting.testers.empty()) {
      meeting.leader_host = meeting.listen_host = member.address;
      meeting.leader_label = member.node.empty() ? member.name : member.node;
    }
    meeting.testers.push_back(name);
    meeting.identity += fmt::format("\n{} {} {}", name, member.uid, meeting.leader_host);
  }
  meeting.seat = [seated = std::move(seated)](const Arrivals& /*arrivals*/) { return seated; };
  return meeting;
}

void MapFile::give_up() const {
  if (!map_)
    throw CouldNotTest("no map came to {} within {}; is muster's operator running?", path_,
                       format_duration(settings_.map_timeout));
  const std::string waited = format_duration(settings_.peer_timeout);
  if (!map_->awaited.empty()) throw MembersMissing(map_->awaited, "it did not arrive within " + waited);
  if (own_member() != nullptr)
    throw CouldNotTest("the map gave no address for the gang's first pod within " + waited);
  throw CouldNotTest("no map with this pod came within {}; is muster's operator running?", waited);
}

}  // namespace muster::preflight
