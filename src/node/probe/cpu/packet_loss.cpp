#include "node/probe/cpu/packet_loss.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <filesystem>

#include "base/text.h"

namespace muster::probe {

SegmentCounts count_segments() {
  SegmentCounts counts;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = static_cast<int>(parse_int(entry.path().filename().string()).value_or(-1));
    tcp_info info{};
    socklen_t size = sizeof(info);
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &size) != 0) continue;
    counts.sent += info.tcpi_data_segs_out;
    counts.sent_again += info.tcpi_total_retrans;
  }
  return counts;
}

std::optional<double> loss_between(const SegmentCounts& before, const SegmentCounts& after) {
  // A full link usually costs under 1%, and a few hundred segments while a flow finds its rate.
  constexpr double kLeastShare = 0.035;
  constexpr int64_t kLeastSegments = 400;
  const int64_t lost = after.sent_again - before.sent_again;
  const int64_t sent = after.sent - before.sent;
  if (lost < kLeastSegments || sent < lost) return std::nullopt;
  const double share = static_cast<double>(lost) / static_cast<double>(sent);
  return share >= kLeastShare ? std::optional(share) : std::nullopt;
}

}  // namespace muster::probe
