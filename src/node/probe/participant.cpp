#include "node/probe/participant.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "node/probe/rendezvous.h"

namespace muster::probe {

Participant::Participant(Options given_options, Place given_place)
    : options(std::move(given_options)),
      place(std::move(given_place)),
      records(place.node),
      watchdog([this](const Failure& failure) { fail(failure); }) {}

void Participant::join_group() {
  std::map<int, Fd> star;
  if (needs_peers(options.test) && place.nodes > 1 && place.link_fd < 0)
    star = rendezvous(parse_endpoint(options.rendezvous), place, options.timeout);
  // The link's thread may want to end the process before link_ is set.
  const std::lock_guard lock(mutex_);
  link_ =
      std::make_unique<ControlChannel>(place, std::move(star), [this](const std::optional<Failure>& failure) {
        if (failure) fail(*failure);
        end(std::nullopt);
      });
}

void Participant::begin_work() {
  if (place.drills.crash) raise(SIGKILL);
  if (!place.drills.hang) return;
  link_->heed_peers(false);
  while (true) pause();
}

void Participant::report(const Failure& failure) {
  passed_ = false;
  const std::lock_guard lock(mutex_);
  if (reported_.emplace(failure.device, failure.cause).second) records.error(failure);
}

void Participant::guarded(const std::function<void()>& work) {
  try {
    work();
  } catch (const Failure& failure) {
    fail(failure);
  } catch (const std::bad_alloc&) {
    fail(Failure(Cause::kSetup, "not enough host memory"));
  } catch (const std::exception& error) {
    fail(Failure(Cause::kSetup, error.what()));
  }
}

void Participant::in_parallel(int count, const std::function<void(int)>& work) {
  std::vector<std::thread> threads;
  guarded([&] {
    for (int i = 0; i < count; ++i) threads.emplace_back([&, i] { guarded([&] { work(i); }); });
  });
  for (std::thread& thread : threads) thread.join();
}

void Participant::fail(const Failure& failure) {
  // A lost peer is a symptom. The cause, on another of this node's devices or in a message from the
  // node at fault, is often a moment behind.
  if (failure.cause == Cause::kPeer) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  end(failure);
}

void Participant::end(const std::optional<Failure>& failure) {
  mutex_.lock();
  if (failure) records.error(*failure);
  // Node 0 passes on what it hears.
  if (link_ && needs_peers(options.test) && (failure || place.node == 0)) link_->announce_failure();
  _exit(exit_status(failure ? failure->cause : Cause::kPeer));
}

void Participant::finish_and_stay() {
  link_->heed_peers(false);
  // NCCL's own lines belong to this test's output.
  std::fflush(nullptr);
  records.done(true);
  Place next = link_->await_next_group();
  const std::lock_guard lock(mutex_);
  place = std::move(next);
  records = Records(place.node);
}

void Participant::finish() {
  mutex_.lock();
  records.done(passed_);
  link_->say_goodbye();
  _exit(passed_ ? 0 : exit_status(Cause::kWrong));
}

}  // namespace muster::probe
