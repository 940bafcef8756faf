#include "kube/pod_log.h"

#include "kube/backoff.h"
#include "kube/object.h"

namespace muster::kube {
namespace {

Request log_request(const LogSource& source) {
  return {.path = path_of(kPods, source.pod, "log"),
          .query = {{"container", source.container}, {"timestamps", source.timestamps ? "true" : ""}}};
}

/// A container's `state`; null before the kubelet has reported it.
Doc container_state(const Doc& pod, const std::string& container) {
  for (const char* list : {"containerStatuses", "initContainerStatuses"}) {
    for (const Doc& status : pod["status"][list].items()) {
      if (container.empty() || status["name"].text() == container) return status["state"];
    }
  }
  return {};
}

/// How far a log has been read. The server can resume only at a whole second, so the lines of the latest
/// second are counted.
class LogPosition {
 public:
  explicit LogPosition(bool keeps_timestamps) : keeps_timestamps_(keeps_timestamps) {}

  /// Begins a stream, and gives its sinceTime.
  std::string resume() {
    pending_.clear();
    repeats_ = lines_in_second_;
    return lines_in_second_ == 0 ? "" : format_time(Time(second_));
  }

  /// The whole lines that are new.
  std::string take(std::string_view piece) {
    constexpr size_t kLongestLine = size_t{16} << 20;
    std::string lines;
    while (!piece.empty()) {
      const size_t end = piece.find('\n');
      if (pending_.size() < kLongestLine) pending_ += piece.substr(0, end);
      if (end == std::string_view::npos) break;
      piece.remove_prefix(end + 1);
      add_line(std::exchange(pending_, {}), lines);
    }
    return lines;
  }

 private:
  void add_line(std::string_view line, std::string& lines) {
    const size_t space = line.find(' ');
    std::string stamp(line.substr(0, space));
    if (const size_t dot = stamp.find('.'); dot != std::string::npos)
      stamp.erase(dot, stamp.find_first_not_of("0123456789", dot + 1) - dot);
    const auto time = parse_time(stamp);
    // What has no time is the kubelet's own complaint.
    if (!time) return;
    if (time->time_since_epoch() == second_ && repeats_ > 0) {
      --repeats_;
      return;
    }
    if (time->time_since_epoch() > second_) {
      second_ = time->time_since_epoch();
      lines_in_second_ = repeats_ = 0;
    }
    if (time->time_since_epoch() == second_) ++lines_in_second_;
    lines.append(keeps_timestamps_ ? line : line.substr(std::min(space, line.size() - 1) + 1)) += '\n';
  }

  bool keeps_timestamps_;
  std::string pending_;
  Duration second_{};
  size_t lines_in_second_ = 0;
  size_t repeats_ = 0;
};

}  // namespace

bool follow_log(const Client& client, const LogSource& source,
                const std::function<void(std::string_view lines)>& receive, const std::stop_token& stop) {
  const Client caller = client.until(stop);
  LogPosition position(source.timestamps);
  const auto pass_on = [&](std::string_view piece) {
    if (const std::string lines = position.take(piece); !lines.empty()) receive(lines);
  };
  Request request = log_request({source.pod, source.container, true});
  std::string uid;
  Backoff backoff(Duration(100), std::chrono::seconds(2));
  do {
    try {
      const std::optional<Doc> pod = caller.find(kPods, source.pod);
      if (!pod || (!uid.empty() && uid != uid_of(*pod))) return false;
      uid = uid_of(*pod);
      const Doc state = container_state(*pod, source.container);
      // A stream also ends when it breaks, so only one that began after the container's end is whole.
      const bool ended = state.has("terminated");
      if (!ended && (*pod)["status"]["phase"].text() == "Failed") return true;
      if (!ended && !state.has("running")) continue;
      request.query["follow"] = ended ? "" : "true";
      request.query["sinceTime"] = position.resume();
      const Time began = current_time();
      try {
        caller.stream(request, std::chrono::minutes(10), pass_on);
      } catch (const ApiError& error) {
        // The container ended without ever having run.
        if (!ended || error.status != 400) throw;
      }
      if (current_time() - began > std::chrono::seconds(1)) backoff.reset();
      if (!ended) continue;
      pass_on("\n");
      return true;
    } catch (const ApiError& error) {
      if (error.status == 401 || error.status == 403 || error.reason == "Untrusted") throw;
    }
  } while (pause_for(backoff.next(), stop));
  return false;
}

std::string read_log(const Client& client, const LogSource& source, std::optional<int> tail_lines) {
  Request request = log_request(source);
  if (tail_lines) request.query["tailLines"] = std::to_string(*tail_lines);
  return client.send(request);
}

}  // namespace muster::kube
