#include "logs/failed_ranks.h"

#include <re2/re2.h>

#include "base/encoding.h"
#include "logs/complaints.h"

namespace muster {

bool FailedRanks::read(const Line& line) {
  const std::string_view text = trim(line.text);
  if (!text.starts_with("host ") && !text.starts_with("rank ")) return false;
  static const RE2 host_entry(R"(host +: ([\w.-]{1,255}))");
  static const RE2 rank_entry(R"(rank +: (\d{1,9}) \(local_rank: (\d{1,4})\))");
  std::string word;
  if (RE2::FullMatch(text, host_entry, &word)) {
    if (hosts_.size() < kMaxKept) hosts_[line.source] = word;
    return true;
  }
  int rank = 0;
  if (!RE2::FullMatch(text, rank_entry, &rank, &word)) return false;
  if (auto host = hosts_.extract(line.source); host && sites_.size() < kMaxKept)
    sites_[rank] = {.host = std::move(host.mapped()), .device = "gpu" + word};
  return true;
}

void FailedRanks::note_speaker(const Line& line, std::string message) {
  static const RE2 tag(R"(\[rank(\d{1,9})\])", RE2::Latin1);
  if (speakers_.size() >= kMaxKept) return;
  shorten(message, Complaints::kMaxMessageBytes);
  int rank = 0;
  speakers_.try_emplace(std::move(message),
                        RE2::PartialMatch(line.whole, tag, &rank) ? std::optional(rank) : std::nullopt);
}

void FailedRanks::place(Complaint& complaint) const {
  const auto speaker = speakers_.find(complaint.message);
  if (!complaint.site.host.empty() || speaker == speakers_.end()) return;
  const auto site = speaker->second      ? sites_.find(*speaker->second)
                    : sites_.size() == 1 ? sites_.begin()
                                         : sites_.end();
  if (site == sites_.end()) return;
  complaint.site.host = site->second.host;
  if (complaint.failure_class == FailureClass::kGpu) complaint.site.device = site->second.device;
}

}  // namespace muster
