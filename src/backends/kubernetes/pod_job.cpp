#include "backends/kubernetes/pod_job.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "node/agent/secure_channel.h"

namespace muster::kubernetes {
namespace {

PodLog::Need need_of(const Workload& workload) {
  if (workload.output == OutputFormat::kTraining || workload.second_output == OutputFormat::kTraining)
    return PodLog::Need::kLive;
  return workload.output == OutputFormat::kNone ? PodLog::Need::kBestEffort : PodLog::Need::kWhole;
}

std::string note_of(const JobEnd& end) {
  constexpr size_t kMostNamed = 500;
  const Strings nodes(end.nodes.begin(),
                      end.nodes.begin() + static_cast<ptrdiff_t>(std::min(end.nodes.size(), kMostNamed)));
  return to_json(Doc::object({{"launched", end.kind != JobEnd::Kind::kNotLaunched},
                              {"lost", end.kind == JobEnd::Kind::kAgentLost},
                              {"exitCode", end.status.code},
                              {"nodes", to_doc(nodes)},
                              {"message", end.message}}));
}

JobEnd end_in(const std::string& note, const Strings& nodes) {
  try {
    const Doc doc = parse_json(note, kEndAnnotation);
    JobEnd end{.kind = doc["lost"].boolean()       ? JobEnd::Kind::kAgentLost
                       : doc["launched"].boolean() ? JobEnd::Kind::kExited
                                                   : JobEnd::Kind::kNotLaunched,
               .status = {static_cast<int>(doc["exitCode"].integer())},
               .nodes = from_doc<Strings>(doc["nodes"]),
               .message = doc["message"].text()};
    std::erase_if(end.nodes, [&](const std::string& node) { return !contains(nodes, node); });
    return end;
  } catch (const InvalidInput& error) {
    return {.kind = JobEnd::Kind::kNotLaunched, .message = error.what()};
  }
}

std::function<Blueprint()> drawing_of(RunContext& context, Launch launch) {
  launch.cohort = &context.keep(*launch.cohort);
  return [&site = context.site, launch = std::move(launch)] {
    return workload_blueprint(site, launch, make_secret());
  };
}

}  // namespace

PodJob::PodJob(RunContext& context, const Launch& launch)
    : context_(context),
      job_(launch.job),
      launch_kind_(launch.command->launch),
      need_(need_of(launch.cohort->workload)),
      pods_(std::make_unique<PodSet>(context, context.site.name_for(launch.job, launch.attempt), launch.nodes,
                                     drawing_of(context, launch))),
      gang_(launch.job, launch.nodes),
      blockage_(launch.job),
      reattached_(launch.reattach),
      created_(launch.created) {
  if (created_) context.watch.expect(pods_->name());
}

void PodJob::stop() {
  stopped_ = true;
  gang_.request_stop();
  // An earlier process may have removed the job already, and it must not be started again.
  if (!context_.watch.sighting(pods_->name()).exists) pods_->remove();
}

void PodJob::cancel(const std::string& cause) {
  if (phase_ != Phase::kRunning) return;
  for (size_t index = 0; index < gang_.nodes().size(); ++index) gang_.not_launched(index, cause);
}

void PodJob::advance(std::vector<Event>& events) {
  if (phase_ == Phase::kEnded) return;
  pods_->advance();
  if (pods_->exists() && !std::exchange(created_, true)) events.emplace_back(JobCreated{job_});
  if (phase_ == Phase::kRunning) follow_members();
  read_logs(events);
  for (size_t index = 0; index < gang_.nodes().size(); ++index) {
    const PodStatus standing = pods_->standing(index);
    if (standing.stage == PodStage::kLost && reported_lost_.insert(index).second)
      events.emplace_back(NodeLost{gang_.nodes()[index], standing.message});
  }
  if (phase_ == Phase::kReading && logs_.empty()) {
    phase_ = Phase::kHalting;
    if (!unread_.empty() && end_.kind == JobEnd::Kind::kExited && end_.status.ok())
      end_ = {.kind = JobEnd::Kind::kNotLaunched, .message = "its log could not be read: " + unread_};
    const auto is_over = [&](size_t index) {
      return pods_->pod(index) != nullptr && pods_->pod(index)->finished;
    };
    end_.evicted = pods_->is_evicted() && end_.kind == JobEnd::Kind::kNotLaunched;
    if (stopped_ || end_.evicted) {
      pods_->remove();
    } else if (std::ranges::all_of(std::views::iota(size_t{0}, gang_.nodes().size()), is_over)) {
      phase_ = Phase::kEnded;
    } else {
      pods_->halt(note_of(end_));
    }
  }
  if (phase_ == Phase::kHalting && pods_->is_quiet()) phase_ = Phase::kEnded;
  // The job's timeout stands still while muster ends its pods, or cannot watch them.
  if (phase_ == Phase::kReading || phase_ == Phase::kHalting)
    blockage_.add("", {PodStage::kStarting, "its pods are ending"});
  if (const std::string failure = context_.watch.failure(); !failure.empty() && phase_ != Phase::kEnded)
    blockage_.add("", {PodStage::kBlocked, "its pods cannot be watched: " + failure});
  blockage_.report(events);
  if (phase_ == Phase::kEnded) events.emplace_back(JobEnded{job_, end_});
}

void PodJob::follow_members() {
  const size_t count = gang_.nodes().size();
  for (size_t index = 0; index < count; ++index) {
    const PodStatus standing = pods_->standing(index);
    const PodState* pod = pods_->pod(index);
    if (pod != nullptr && pod->started && !pod->gone && is_heard(index)) open_log(index, need_);
    if (standing.stage == PodStage::kExited) gang_.exited(index, {standing.exit_code});
    // The process that began to stop it deleted its pods, which says nothing about its launch.
    if (standing.stage == PodStage::kBroken && !(stopped_ && reattached_))
      gang_.not_launched(index, standing.message);
    if (standing.stage == PodStage::kLost) gang_.lost(index, standing.message);
    blockage_.add(count > 1 ? gang_.nodes()[index] : "", standing);
  }
  if (gang_.done() || gang_.begin_stop() || !pods_->noted_end().empty()) conclude();
}

void PodJob::conclude() {
  constexpr int kMostFailuresHeard = 8;
  phase_ = Phase::kReading;
  int failures = 0;
  for (size_t index = 0; index < gang_.nodes().size(); ++index) {
    gang_.exited(index, {});
    const PodStatus standing = pods_->standing(index);
    if (standing.exit_code != 0 && ++failures <= kMostFailuresHeard)
      open_log(index, PodLog::Need::kBestEffort);
    if (const auto log = logs_.find(index); log != logs_.end()) context_.logs.finish(log->second);
  }
  std::vector<Event> ended;
  gang_.report(ended);
  end_ = pods_->noted_end().empty() ? std::get<JobEnded>(ended.back()).end
                                    : end_in(pods_->noted_end(), gang_.nodes());
}

bool PodJob::is_heard(size_t index) const {
  constexpr size_t kLargestHeardWhole = 8;
  const size_t count = gang_.nodes().size();
  // mpirun gathers its ranks' output, and training prints on its first or last rank.
  if (launch_kind_ == LaunchKind::kMpi) return index == 0;
  return count <= kLargestHeardWhole || index == 0 || index == count - 1;
}

void PodJob::open_log(size_t index, PodLog::Need need) {
  if (logs_.contains(index)) return;
  const PodState& pod = *pods_->pod(index);
  logs_[index] = std::make_shared<PodLog>(pods_->name(), pod.name, need);
  // A log that is complete needs one request, at the job's end.
  if (!pod.finished || need == PodLog::Need::kLive) context_.logs.begin(logs_[index]);
}

void PodJob::read_logs(std::vector<Event>& events) {
  for (auto log = logs_.begin(); log != logs_.end();) {
    const PodLog::News news = log->second->take();
    if (!news.lines.empty()) events.emplace_back(JobOutput{job_, pods_->with_node_names(news.lines)});
    const bool missed = !news.failure.empty() && need_ != PodLog::Need::kBestEffort && is_heard(log->first);
    if (missed && news.done) unread_ = news.failure;
    if (missed && need_ == PodLog::Need::kLive)
      blockage_.add("", {PodStage::kBlocked, "its log cannot be read: " + news.failure});
    const bool hopeless = phase_ == Phase::kReading && pods_->standing(log->first).stage == PodStage::kLost;
    log = news.done || hopeless ? logs_.erase(log) : std::next(log);
  }
}

}  // namespace muster::kubernetes
