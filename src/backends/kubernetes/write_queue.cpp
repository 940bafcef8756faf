#include "backends/kubernetes/write_queue.h"

#include "clients/kube/backoff.h"

namespace muster::kubernetes {

bool may_pass(const kube::ApiError& error, Time since) {
  const bool denied = error.status == 401 || (error.status == 403 && contains(error.what(), "\" cannot "));
  return error.transient() || (denied && current_time() - since < std::chrono::minutes(1));
}

WriteTally::State WriteTally::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void WriteTally::cancel() {
  const std::scoped_lock lock(mutex_);
  state_.cancelled = true;
}

WriteQueue::WriteQueue(kube::Client client, Wakeups& wakeups)
    : client_(std::move(client)), wakeups_(wakeups) {
  constexpr int kMostAtOnce = 8;
  for (int i = 0; i < kMostAtOnce; ++i)
    workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void WriteQueue::run(const std::shared_ptr<WriteTally>& tally, ApiWrite write) {
  const std::scoped_lock lock(mutex_, tally->mutex_);
  ++tally->state_.pending;
  waiting_.emplace_back(tally, std::move(write));
  added_.notify_one();
}

void WriteQueue::work(const std::stop_token& stop) {
  const kube::Client client = client_.until(stop).with_patience(std::chrono::seconds(10));
  while (true) {
    std::unique_lock lock(mutex_);
    if (!added_.wait(lock, stop, [&] { return !waiting_.empty(); }) || stop.stop_requested()) return;
    auto [tally, write] = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();

    std::string failure;
    bool again = false;
    try {
      if (!tally->state().cancelled) write(client);
    } catch (const kube::ApiError& error) {
      failure = error.what();
      const std::scoped_lock tally_lock(tally->mutex_);
      if (error.transient() || !tally->hindered_since_) tally->hindered_since_ = current_time();
      again = error.reason == "Stopped" || may_pass(error, *tally->hindered_since_);
    } catch (const std::runtime_error& error) {
      failure = error.what();
    }
    if (again && kube::pause_for(std::chrono::seconds(1), stop)) run(tally, std::move(write));
    const std::scoped_lock tally_lock(tally->mutex_);
    WriteTally::State& state = tally->state_;
    --state.pending;
    state.hindrance = again ? failure : "";
    if (failure.empty()) tally->hindered_since_.reset();
    if (!again && state.refusal.empty()) state.refusal = failure;
    wakeups_.post(tally->job_);
  }
}

}  // namespace muster::kubernetes
