#include "backends/kubernetes/log_reader.h"

#include <utility>

#include "backends/kubernetes/blueprint.h"
#include "clients/kube/object.h"

namespace muster::kubernetes {

std::string LogCursor::resume() {
  partial_.clear();
  to_repeat_ = taken_;
  return second_ ? format_time(*second_) : "";
}

bool LogCursor::is_new(std::string_view stamp) {
  // Without its fraction, which would be rounded up.
  const size_t dot = std::min(stamp.find('.'), stamp.size());
  const size_t zone = std::min(stamp.find_first_of("Z+-", dot), stamp.size());
  const std::optional<Time> second =
      kube::parse_time(std::string(stamp.substr(0, dot)).append(stamp.substr(zone)));
  // The kubelet's own complaints have no time.
  if (!second) return false;
  if (second == second_ && to_repeat_ > 0) {
    --to_repeat_;
    return false;
  }
  if (second > second_) {
    second_ = second;
    taken_ = to_repeat_ = 0;
  }
  if (second == second_) ++taken_;
  return true;
}

std::string LogCursor::take(std::string_view piece) {
  constexpr size_t kLongestLine = size_t{1} << 20;
  std::string lines;
  while (!piece.empty()) {
    const size_t end = std::min(piece.find('\n'), piece.size());
    partial_ += piece.substr(0, std::min(end, kLongestLine - partial_.size()));
    if (end == piece.size()) break;
    piece.remove_prefix(end + 1);
    const std::string line = std::exchange(partial_, {});
    const size_t ns = line.find(' ');
    if (ns != std::string::npos && is_new(std::string_view(line).substr(0, ns)))
      lines.append(line, keep_times_ ? 0 : ns + 1).push_back('\n');
  }
  return lines;
}

PodLog::News PodLog::take() {
  const std::scoped_lock lock(mutex_);
  return {std::exchange(news_.lines, {}), news_.failure, news_.done};
}

LogReader::LogReader(kube::Client client, std::string ns, Wakeups& wakeups)
    : client_(std::move(client)), ns_(std::move(ns)), wakeups_(wakeups) {}

LogReader::~LogReader() {
  for (std::jthread& worker : workers_) worker.request_stop();
  const std::scoped_lock lock(mutex_);
  for (const auto& [pod, log] : logs_) log->finishing_.request_stop();
}

void LogReader::begin(const std::shared_ptr<PodLog>& log) {
  if (log->need_ != PodLog::Need::kBestEffort) enqueue(log);
}

void LogReader::finish(const std::shared_ptr<PodLog>& log) {
  if (log->finishing_.request_stop()) enqueue(log);
}

void LogReader::enqueue(const std::shared_ptr<PodLog>& log) {
  const std::scoped_lock lock(mutex_);
  logs_[log->pod_] = log;
  queue_.add({ns_, log->pod_});
  if (workers_.size() < std::min<size_t>(kMostStreams, logs_.size()))
    workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void LogReader::work(const std::stop_token& stop) {
  while (const std::optional<kube::Key> key = queue_.take(stop)) {
    std::unique_lock lock(mutex_);
    const auto found = logs_.find(key->name);
    const std::shared_ptr<PodLog> log = found == logs_.end() ? nullptr : found->second;
    lock.unlock();
    if (const std::optional<Duration> next = log ? take_turn(*log, stop) : std::nullopt)
      queue_.add(*key, *next);
    queue_.done(*key, false);
  }
}

std::optional<Duration> LogReader::take_turn(PodLog& log, const std::stop_token& stop) {
  constexpr Duration kPause = std::chrono::seconds(2);
  constexpr int kMostFailedFinals = 15;
  const bool last = log.finishing_.stop_requested();
  // A stream may end for mere silence, so a plain request comes after it, to tell whether anything is wrong.
  if (!last && !std::exchange(log.just_followed_, false)) {
    log.just_followed_ = ++followed_ <= kMostFollowed;
    try {
      if (log.just_followed_) read(log, true, log.finishing_.get_token());
    } catch (const kube::ApiError&) {
      // See above.
    }
    --followed_;
    if (log.just_followed_) return Duration::zero();
    if (log.need_ != PodLog::Need::kLive) return std::nullopt;
  }
  PodLog::News news{.done = last};
  try {
    read(log, false, stop);
    if (last) news.lines = log.cursor_.take_rest();
  } catch (const kube::ApiError& error) {
    news.failure = error.what();
    // While the API server is away the log is safe on its node.
    if (error.status != 0 && last) ++log.failed_finals_;
    const int allowed = log.need_ == PodLog::Need::kBestEffort ? 1 : kMostFailedFinals;
    news.done = last && (error.not_found() || log.failed_finals_ >= allowed);
  }
  tell(log, news);
  if (!news.done) return kPause;
  const std::scoped_lock lock(mutex_);
  logs_.erase(log.pod_);
  return std::nullopt;
}

void LogReader::read(PodLog& log, bool follow, const std::stop_token& stop) {
  const kube::Request request{.path = kube::path_of(kube::kPods, {ns_, log.pod_}, "log"),
                              .query = {{"container", kWorkloadContainer},
                                        {"timestamps", "true"},
                                        {"follow", follow ? "true" : ""},
                                        {"sinceTime", log.cursor_.resume()}}};
  // A stream that has died unnoticed must not look like training that has stalled.
  const auto silence = std::chrono::seconds(!follow ? 30 : log.need_ == PodLog::Need::kLive ? 15 : 120);
  client_.until(stop).stream(request, silence, [&](std::string_view piece) {
    if (std::string lines = log.cursor_.take(piece); !lines.empty()) tell(log, {std::move(lines)});
  });
}

void LogReader::tell(PodLog& log, const PodLog::News& news) {
  const std::scoped_lock lock(log.mutex_);
  log.news_.lines += news.lines;
  log.news_.failure = news.failure;
  log.news_.done = news.done;
  wakeups_.post(log.job_);
}

}  // namespace muster::kubernetes
