#include "clients/slurm/allocation.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/poller.h"
#include "clients/slurm/jobs.h"

namespace muster::slurm {
namespace {

constexpr std::string_view kGranted = "muster holds the nodes";

/// What salloc runs. A line lets go at once. If this process dies instead, the job's steps first get a moment
/// to clear up by themselves.
constexpr const char* kHolder = R"(echo "$0 of job allocation $SLURM_JOB_ID"; read -r _ || sleep 2)";

/// From salloc's "Pending job allocation 12" or "Granted job allocation 12".
std::string job_id_in(std::string_view text) {
  constexpr std::string_view kLead = "job allocation ";
  for (const std::string_view line : split(text.substr(0, text.rfind('\n') + 1), '\n')) {
    const size_t at = line.find(kLead);
    if (at == std::string_view::npos) continue;
    if (const std::string_view id = trim(line.substr(at + kLead.size())); parse_int(id))
      return std::string(id);
  }
  return "";
}

}  // namespace

Allocation::Allocation(const Client& client, const Strings& flags, Duration linger)
    : client_(client), linger_(linger) {
  const Time give_up = current_time() + client.patience();
  for (bool first = true;; first = false) {
    submit(flags);
    while (id_.empty() && interrupt_signal() == 0 && listen(Time::max())) {
    }
    if (!id_.empty()) return;
    if (interrupt_signal() != 0) throw CouldNotTest("interrupted while asking Slurm for the nodes");
    if (!controller_is_away(heard_))
      throw CouldNotTest("Slurm refused the allocation: " + complaint_in(heard_));
    if (current_time() >= give_up) throw ControllerAway("salloc: " + complaint_in(heard_));
    if (first)
      client.notify("slurmctld does not answer; trying for up to " + format_duration(client.patience()));
    pause_before_retry();
  }
}

Allocation::~Allocation() {
  if (const std::string trouble = release(); !trouble.empty()) client_.notify(trouble);
}

void Allocation::submit(const Strings& flags) {
  auto [ours, theirs] = make_socket_pair();
  ProcessSpec spec = command({"salloc"});
  spec.words.insert(spec.words.end(), flags.begin(), flags.end());
  spec.words.insert(spec.words.end(), {"sh", "-c", kHolder, std::string(kGranted)});
  spec.input = spec.output = spec.errors = theirs.get();
  spec.linger = linger_;
  // salloc tells slurmctld before it leaves, which may take some tries.
  spec.grace = std::chrono::seconds(30);
  salloc_.emplace(spec);
  line_ = std::move(ours);
  set_nonblocking(line_.get());
  heard_.clear();
}

bool Allocation::listen(Time until) {
  Poller poller;
  poller.wake_by(until);
  poller.on_readable(line_.get(), [this] {
    if (!read_some(line_.get(), heard_)) line_.close();
  });
  poller.wait();
  if (id_.empty()) id_ = job_id_in(heard_);
  granted_ = granted_ || (!id_.empty() && contains(heard_, kGranted));
  return static_cast<bool>(line_);
}

bool Allocation::await_nodes(Time until) {
  while (!granted_ && current_time() < until && interrupt_signal() == 0) {
    if (line_ && listen(until)) continue;
    const size_t error = heard_.find("error: ");
    throw CouldNotTest("Slurm dropped job {} before it began: {}", id_,
                       complaint_in(error == std::string::npos ? "it was cancelled" : heard_.substr(error)));
  }
  return granted_;
}

std::string Allocation::release() {
  if (!salloc_) return "";
  std::string trouble;
  if (line_) write_all(line_.get(), "\n");
  try {
    // salloc's own release is not retried, and says nothing if it fails.
    if (granted_) salloc_->wait(std::chrono::seconds(15));
    const auto job = parse_job(client_.insist(job_query(id_)), id_);
    if (job && job->alive()) client_.insist({"scancel", id_});
  } catch (const CouldNotTest& error) {
    if (!job_is_unknown(error.what()))
      trouble =
          fmt::format("job {0} may still hold its nodes; end it with `scancel {0}` ({1})", id_, error.what());
  }
  salloc_.reset();
  return trouble;
}

}  // namespace muster::slurm
