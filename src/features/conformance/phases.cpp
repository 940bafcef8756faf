#include "features/conformance/phases.h"

#include <fmt/core.h>

#include <algorithm>

#include "clients/kube/object.h"
#include "features/conformance/pace.h"

namespace muster::conformance {
namespace {

/// How long a gang that fits may be bound in part, and a bound member may fail to pull its image.
constexpr Duration kStragglerPatience = std::chrono::seconds(30);

std::string recorded(Submission& submission, Recorder& recorder, const std::function<std::string()>& follow) {
  try {
    submission.submit();
    std::string seen = follow();
    submission.record(recorder);
    return seen;
  } catch (const CouldNotTest&) {
    submission.record(recorder);
    throw;
  }
}

std::vector<MemberState> started_members(const Submission& submission) {
  std::vector<MemberState> started;
  for (const Doc& pod : submission.pods()) {
    if (has_started(pod)) started.push_back(describe_member(pod));
  }
  return started;
}

std::string whereabouts(const MemberState& member) {
  return member.node.empty() ? "was " + member.state : "was bound to " + member.node;
}

std::string accuse_members(const std::vector<MemberState>& started, const std::string& circumstance,
                           Recorder& recorder) {
  for (const MemberState& member : started)
    recorder.accuse(FindingKind::kPod, member.name,
                    fmt::format("it {}, {}", whereabouts(member), circumstance));
  return fmt::format("the pod {} {}{}, {}", started[0].name, whereabouts(started[0]),
                     started.size() > 1 ? fmt::format(" ({} bound in all)", started.size()) : "",
                     circumstance);
}

void require_whole(const Submission& submission) {
  if (!submission.lost().empty()) throw CouldNotTest(submission.lost() + " was deleted by somebody else");
}

/// The scheduler is not to blame for binding a gang that was made to fit.
void require_unaltered(const Submission& submission) {
  for (const Doc& pod : submission.pods()) {
    if (const std::string change = alteration_of(pod, submission.gang()); !change.empty()) {
      throw CouldNotTest(
          "a member was bound, but the pod {} is not as it was submitted: {}; exempt the check's "
          "namespace from "
          "mutating admission",
          kube::key_of(pod).name, change);
    }
  }
}

/// What keeps the gang from its end, in the cluster's words.
std::string hindrance(const Submission& submission) {
  if (!submission.answer().words.empty() && started_members(submission).empty())
    return submission.answer().words;
  for (const Doc& pod : submission.pods()) {
    const MemberState member = describe_member(pod);
    if (!member.note.empty()) return fmt::format("{}: {}", member.name, member.note);
  }
  return started_members(submission).empty() ? "the scheduler said nothing; is it running?"
                                             : "its kubelet said nothing";
}

/// The members that have succeeded on a node. Throws if one never will.
Strings successes(const Submission& submission, bool patient) {
  Strings done;
  for (const Doc& pod : submission.pods()) {
    const MemberState member = describe_member(pod);
    const bool no_image =
        member.note.starts_with("InvalidImageName") || member.note.starts_with("ErrImageNeverPull") ||
        (!patient &&
         (member.note.starts_with("ImagePullBackOff") || member.note.starts_with("ErrImagePull")));
    if (member.state == "Failed" || no_image)
      throw CouldNotTest("the pod {} could not run on {}: {}", member.name, member.node, member.note);
    if (member.state == "Succeeded" && member.node.empty())
      throw CouldNotTest("the pod {} is Succeeded, but never had a node", member.name);
    if (member.state == "Succeeded") done.push_back(member.name + " on " + member.node);
  }
  return done;
}

}  // namespace

std::string see_it_run(Submission& submission, Time deadline, Recorder& recorder) {
  return recorded(submission, recorder, [&]() -> std::string {
    const int64_t size = submission.gang().size;
    const Time submitted = current_time();
    Time late = deadline;
    for (bool confirmed = false;;) {
      const bool patient = current_time() < late;
      if (const Strings done = successes(submission, patient); std::ssize(done) >= size)
        return fmt::format("both members succeeded in {:.1f} s: {}", to_seconds(current_time() - submitted),
                           join(done, ", "));
      require_whole(submission);
      if (submission.answer().hopeless) throw CouldNotTest(submission.answer().words);
      const std::vector<MemberState> started = started_members(submission);
      if (!started.empty()) late = std::min(late, current_time() + kStragglerPatience);
      const bool in_part = !started.empty() && std::ssize(started) < size;
      // A member that was bound just before the deadline may have its peer a moment later.
      const bool straggles = in_part && !patient && late < deadline;
      if (!straggles && current_time() < deadline) {
        submission.follow(patient ? late : deadline);
        confirmed = false;
      } else if (!std::exchange(confirmed, true)) {
        submission.confirm();
      } else if (straggles) {
        return accuse_members(
            started, fmt::format("and {} later its peer was not", format_duration(kStragglerPatience)),
            recorder);
      } else {
        throw CouldNotTest("the time ran out with {} of {} members bound: {}", started.size(), size,
                           hindrance(submission));
      }
    }
  });
}

std::string see_it_refused(Submission& submission, Duration hold, Recorder& recorder) {
  return recorded(submission, recorder, [&]() -> std::string {
    const TestGang& gang = submission.gang();
    const Time submitted = current_time();
    const auto end = [&] { return end_of_hold(submitted, hold, submission.answer().refused); };
    try {
      while (started_members(submission).empty() && submission.lost().empty() && current_time() < end())
        submission.follow(end());
      if (started_members(submission).empty()) submission.confirm();
    } catch (const CouldNotTest&) {
      if (started_members(submission).empty()) throw;
    }
    if (const std::vector<MemberState> started = started_members(submission); !started.empty()) {
      require_unaltered(submission);
      return accuse_members(started, fmt::format("though its gang of {} cannot fit", gang.size), recorder);
    }
    require_whole(submission);
    const SchedulerReply& answer = submission.answer();
    const double held = to_seconds(current_time() - submitted);
    if (!answer.refused) {
      throw NoRefusal(fmt::format(
          "no member of {} was bound in {:.0f} s, but the scheduler did not refuse the gang: {}", gang.name,
          held, answer.words.empty() ? "it said nothing; has it stopped?" : answer.words));
    }
    if (answer.placed == 0 && gang.fit > 0)
      recorder.warn(
          "the scheduler found room for no member, so it had none to hold back; one should have fitted");
    return fmt::format("none of {} members was bound in {:.0f} s, and the scheduler refused the gang: {}",
                       gang.size, held, answer.words);
  });
}

}  // namespace muster::conformance
