#include "features/preflight/meeting.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/tcp.h"
#include "features/preflight/gang_check.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "node/agent/agent.h"

namespace muster::preflight {
namespace {

class Attendee {
 public:
  Attendee(const Attendance& attendance, const PreflightSettings& settings)
      : attendance_(attendance), settings_(settings) {}

  int attend() {
    try {
      while (!summary_) {
        meeting_ = attendance_.meeting();
        deadline_ = current_time() + settings_.peer_timeout;
        meeting_.self == meeting_.testers.at(0) ? lead() : follow();
      }
    } catch (const std::exception& error) {
      if (!summary_) publish(stamped(result_of(error, settings_)), meeting_.greeting["prints"].boolean(true));
    }
    return exit_status_of(*summary_);
  }

 private:
  /// Whether the gang is still the one that this process set out to meet.
  bool goes_on() const {
    if (interrupt_signal() != 0) throw CouldNotTest("the check was interrupted");
    if (attendance_.meeting().identity == meeting_.identity) return true;
    attendance_.say("the gang has changed; meeting it afresh");
    return false;
  }

  PreflightResult stamped(PreflightResult result) const {
    result.summary.gang = meeting_.gang;
    result.summary.attempt = meeting_.attempt;
    return result;
  }

  void publish(const PreflightResult& result, bool whole) {
    summary_ = result.summary;
    attendance_.publish(result, whole);
  }

  void lead() {
    // Peers that start together get this long, which spares the others a second survey.
    constexpr Duration kTogether = std::chrono::milliseconds(500);
    GangBackend backend(meeting_);
    PeerWait peer_wait(backend, {deadline_, settings_.budget, [&] { return goes_on(); }, attendance_.say});
    GangCheck check(meeting_, settings_, backend, attendance_.say);
    peer_wait.await(current_time() + kTogether);
    // The leader's own survey says whether the gang has GPUs.
    while (peer_wait.is_open() && backend.is_missing(meeting_.self))
      peer_wait.await(current_time() + kTogether);
    if (peer_wait.is_open() && meeting_.seats_early) check.begin_early(peer_wait);
    peer_wait.await();
    if (peer_wait.gang_has_changed()) return;
    const std::map<std::string, Doc> greetings = backend.greetings();
    PreflightResult result;
    try {
      result = stamped(check.finish(peer_wait.spent()));
    } catch (const std::exception& error) {
      result = stamped(result_of(error, settings_));
    }
    // Slurm may end a step's other tasks as soon as one has failed, so the one that prints goes first.
    const auto printer = std::ranges::find_if(greetings, [&](const auto& entry) {
      return entry.first != meeting_.self && entry.second["prints"].boolean();
    });
    publish(result, printer == greetings.end());
    if (printer != greetings.end()) backend.let_go(printer->first, to_json(to_doc(result)));
    backend.let_all_go(fmt::format(R"({{"summary":{}}})", write_summary(result.summary)));
  }

  void follow() {
    constexpr int kConnectSeconds = 5;
    constexpr Duration kLongestPause = std::chrono::milliseconds(500);
    const std::string address = host_and_port(meeting_.leader_host, meeting_.port);
    for (Duration pause(20); goes_on(); pause = std::min(2 * pause, kLongestPause)) {
      try {
        Fd socket = connect_tcp(address, kConnectSeconds);
        Fd output(fcntl(socket.get(), F_DUPFD_CLOEXEC, 3));
        SecureChannel channel(SecureChannel::Role::kAgent, secret_of(meeting_), std::move(socket),
                              std::move(output));
        const std::string parting = serve_as_agent(meeting_.self, channel, probe_beside_program(),
                                                   to_json(meeting_.greeting), std::chrono::seconds(20));
        if (parting.empty()) continue;
        const Doc verdict = parse_json(parting, "the leader's verdict");
        return publish(from_doc<PreflightResult>(verdict), verdict.has("checks"));
      } catch (const CouldNotTest& error) {
        if (summary_) throw;
        if (current_time() >= deadline_) {
          throw MembersMissing({meeting_.leader_label},
                               fmt::format("it leads the check, and was not there within {}: {}",
                                           format_duration(settings_.peer_timeout), error.what()));
        }
      }
      pause_for(pause);
    }
  }

  const Attendance& attendance_;
  const PreflightSettings& settings_;
  Meeting meeting_;
  Time deadline_;
  std::optional<PreflightSummary> summary_;
};

}  // namespace

void pause_for(Duration duration) {
  Poller poller;
  poller.wake_by(current_time() + duration);
  poller.wait();
}

int attend(const Attendance& attendance, const PreflightSettings& settings) {
  catch_interrupts();
  raise_open_file_limit();
  return Attendee(attendance, settings).attend();
}

}  // namespace muster::preflight
