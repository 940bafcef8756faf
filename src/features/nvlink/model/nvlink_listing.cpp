#include "features/nvlink/model/nvlink_listing.h"

#include <algorithm>

#include "logs/lines/scan.h"

namespace muster::nvlink {
namespace {

constexpr int kLinksOfMostGpus = 18;

/// Takes "WORD 3: " off the front.
std::optional<int> take_numbered(std::string_view& line, std::string_view word) {
  std::string_view rest = line;
  if (!scan::take(rest, word)) return std::nullopt;
  const std::string_view digits = scan::take_digits(rest);
  if (digits.empty() || digits.size() > 3 || !scan::take(rest, ": ")) return std::nullopt;
  line = trim(rest);
  return static_cast<int>(*parse_int(digits));
}

void read_kibibytes(std::string_view text, int link, std::map<int, uint64_t>& counters) {
  const std::vector<std::string_view> words = split_words(text);
  if (words.size() != 2 || words[1] != "KiB") return;
  if (const auto count = parse_int(words[0]); count >= 0)
    counters[link] = static_cast<uint64_t>(*count) << 10;
}

std::optional<uint64_t> total_of(const std::map<int, uint64_t>& counters) {
  std::optional<uint64_t> total;
  for (const auto& [link, bytes] : counters) total = total.value_or(0) + bytes;
  return total;
}

}  // namespace

bool NvlinkListing::read(std::string_view line) {
  line = trim(line);
  if (const auto index = take_numbered(line, "GPU ")) {
    if (current_ != nullptr) current_->whole = true;
    current_ = &entries_[*index];
    const std::string_view uuid = scan::after(line, "(UUID: ");
    current_->uuid = uuid.substr(0, uuid.find(')'));
    return true;
  }
  if (current_ == nullptr) return false;
  if (contains(to_lower(line), "all links are inactive")) return current_->all_down = true;
  const auto link = take_numbered(line, "Link ");
  if (!link) return false;
  if (scan::take(line, "Data Tx:")) {
    read_kibibytes(line, *link, current_->sent);
  } else if (scan::take(line, "Data Rx:")) {
    read_kibibytes(line, *link, current_->received);
  } else if (!contains(line, ":")) {
    current_->up[*link] = !contains(to_lower(line), "inactive");
  }
  return true;
}

void NvlinkListing::describe(DomainGpu& gpu, int known_links) const {
  const auto found = std::ranges::find_if(entries_, [&](const auto& listed) {
    return gpu.uuid.empty() || listed.second.uuid.empty() ? listed.first == gpu.index
                                                          : listed.second.uuid == gpu.uuid;
  });
  if (found == entries_.end()) return;
  const Entry& entry = found->second;
  gpu.sent_bytes = total_of(entry.sent);
  gpu.received_bytes = total_of(entry.received);
  if (entry.up.empty() && !entry.all_down) return;

  int links = known_links;
  for (const auto& [index, other] : entries_) {
    if (!other.up.empty()) links = std::max(links, other.up.rbegin()->first + 1);
  }
  gpu.links = links == 0 ? kLinksOfMostGpus : links;
  for (int link = 0; link < gpu.links; ++link) {
    const auto state = entry.up.find(link);
    const bool left_out = state == entry.up.end();
    if (left_out && !entry.whole && !entry.all_down && entry.up.upper_bound(link) == entry.up.end()) {
      // The text may have been cut off here.
      gpu.links = link;
    } else if (left_out || !state->second) {
      gpu.down_links.push_back(link);
    }
  }
}

}  // namespace muster::nvlink
