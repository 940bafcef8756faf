#include "clients/kube/leader.h"

#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "base/logging/log.h"
#include "clients/kube/backoff.h"
#include "clients/kube/object.h"

namespace muster::kube {
namespace {

/// A Lease's times must have six decimals.
std::string micro_time(Time time) {
  const std::string seconds = format_time(time);
  return fmt::format("{}.{:03}000Z", seconds.substr(0, seconds.size() - 1),
                     time.time_since_epoch().count() % 1000);
}

}  // namespace

Election::Election(Client client, Key lease, std::string identity, Duration duration)
    : client_(std::move(client)),
      lease_(std::move(lease)),
      identity_(std::move(identity)),
      duration_(duration) {}

bool Election::try_to_lead(const Client& client) {
  // Others count from when they see the write, which is later than this.
  const Time now = current_time();
  const std::optional<Doc> stored = client.find(kLeases, lease_);
  Doc lease = stored.value_or(new_object(kLeases, lease_));
  if (version_of(lease) != seen_version_) {
    seen_version_ = version_of(lease);
    seen_at_ = current_time();
  }
  Doc& spec = at(lease, {"spec"});
  if (const std::string holder = spec["holderIdentity"].text(); holder != identity_) {
    if (!holder.empty() && now < seen_at_ + std::chrono::seconds(spec["leaseDurationSeconds"].integer()))
      return false;
    spec.set("holderIdentity", identity_);
    spec.set("acquireTime", micro_time(now));
    spec.set("leaseTransitions", spec["leaseTransitions"].integer(-1) + 1);
  }
  spec.set("leaseDurationSeconds", std::chrono::ceil<std::chrono::seconds>(duration_).count());
  spec.set("renewTime", micro_time(now));
  stored ? client.update(kLeases, lease) : client.create(kLeases, lease);
  renewed_at_ = now;
  return true;
}

bool Election::acquire(const std::stop_token& stop) {
  const Client client = client_.until(stop).with_patience({});
  std::string complaint;
  do {
    try {
      if (try_to_lead(client)) return true;
    } catch (const ApiError& error) {
      if (!error.conflict() && !stop.stop_requested() &&
          std::exchange(complaint, error.what()) != error.what())
        log_warning(fmt::format("cannot take the lease {}: {}", lease_.text(), complaint));
    }
  } while (pause_for(std::min<Duration>(duration_ / 6, std::chrono::seconds(1)), stop));
  return false;
}

bool Election::hold(const std::stop_token& stop) {
  const Duration allowance = duration_ * 2 / 3;
  std::atomic<Time> good_until = renewed_at_ + allowance;
  std::stop_source over;
  const std::stop_callback forward(stop, [&] { over.request_stop(); });
  // On a thread of its own, so that a call which hangs cannot keep us past the deadline.
  const std::jthread renewer([&](const std::stop_token& done) {
    const Client client = client_.until(done).with_patience({});
    for (Duration delay = duration_ / 6; pause_for(delay, done);) {
      try {
        if (!try_to_lead(client)) break;
        good_until = renewed_at_ + allowance;
        delay = duration_ / 6;
      } catch (const ApiError&) {
        delay = duration_ / 30;
      }
    }
    over.request_stop();
  });
  while (pause_for(good_until.load() - current_time(), over.get_token()) &&
         current_time() < good_until.load()) {
  }
  return stop.stop_requested();
}

void Election::release() {
  try {
    client_.with_patience(std::chrono::seconds(2)).modify(kLeases, lease_, [&](Doc& lease) {
      if (lease["spec"]["holderIdentity"].text() == identity_) at(lease, {"spec"}).set("holderIdentity", "");
    });
  } catch (const ApiError& error) {
    log_warning(fmt::format("cannot release the lease {}: {}", lease_.text(), error.what()));
  }
}

}  // namespace muster::kube
