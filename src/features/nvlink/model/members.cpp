#include "features/nvlink/model/members.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "model/cluster/cluster.h"

namespace muster::nvlink {
namespace {

constexpr int kLargestNumber = 9999;

/// Splits at the commas and blanks that stand between members, and not within brackets or a list of GPUs.
Strings split_members(std::string_view text) {
  Strings pieces(1);
  bool bracketed = false;
  for (const char c : text) {
    bracketed = c == '[' || (bracketed && c != ']');
    if (!bracketed && (c == ',' || c == ' ' || c == '\t' || c == '\n')) {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  Strings members;
  for (const std::string& piece : pieces) {
    if (piece.empty()) continue;
    const bool numbers = piece.find_first_not_of("0123456789-") == std::string::npos;
    if (numbers && !members.empty() && contains(members.back(), ":")) {
      members.back() += "," + piece;
    } else {
      members.push_back(piece);
    }
  }
  if (members.empty()) throw InvalidInput("it names no host");
  return members;
}

void read_member(std::string_view text, std::vector<PartitionMember>& members) {
  const size_t colon = text.find(':');
  if (colon == 0) throw InvalidInput("it names no host");
  const std::vector<int> gpus =
      colon == std::string_view::npos ? std::vector<int>() : parse_numbers(text.substr(colon + 1));
  const Strings hosts = expand_hostlist(text.substr(0, colon));
  if (members.size() + hosts.size() * std::max<size_t>(1, gpus.size()) > kMaxHostlistNames)
    throw InvalidInput("it names too many GPUs");
  for (const std::string& host : hosts) {
    check_node_name(host);
    members.push_back({host, gpus});
  }
}

}  // namespace

std::vector<PartitionMember> parse_members(const Strings& texts) {
  std::vector<PartitionMember> members;
  for (const std::string& text : texts) {
    with_context(
        fmt::format("'{}' is not a member such as worker2 or worker2:0-3", printable(text.substr(0, 200))),
        [&] {
          for (const std::string& piece : split_members(text)) read_member(piece, members);
        });
  }
  return members;
}

std::vector<int> parse_numbers(std::string_view text) {
  std::set<int> numbers;
  for (const std::string_view range : split(text, ',')) {
    const size_t dash = range.find('-');
    const auto first = parse_int(trim(range.substr(0, dash)));
    const auto last = dash == std::string_view::npos ? first : parse_int(trim(range.substr(dash + 1)));
    if (!first || !last || *first > *last || *last > kLargestNumber) {
      throw InvalidInput("expected numbers up to {} such as 2 or 0-3,7, found '{}'", kLargestNumber,
                         printable(text.substr(0, 200)));
    }
    for (int64_t number = *first; number <= *last; ++number) numbers.insert(static_cast<int>(number));
  }
  return {numbers.begin(), numbers.end()};
}

std::string format_numbers(const std::vector<int>& ascending) {
  Strings ranges;
  for (size_t first = 0, last = 0; first < ascending.size(); first = ++last) {
    while (last + 1 < ascending.size() && ascending[last + 1] == ascending[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(ascending[first])
                                   : fmt::format("{}-{}", ascending[first], ascending[last]));
  }
  return join(ranges, ",");
}

Strings members_where(const std::vector<DomainGpu>& gpus, const GpuFilter& wanted) {
  std::vector<PartitionMember> members;
  for (const DomainGpu& gpu : gpus) {
    if (!wanted(gpu)) continue;
    if (members.empty() || members.back().host != gpu.host) members.push_back({gpu.host, {}});
    members.back().gpus.push_back(gpu.index);
  }
  return each_of(
      members, [](const PartitionMember& member) { return member.host + ":" + format_numbers(member.gpus); });
}

Strings members_of(const NvlinkDomain& domain, int partition) {
  return members_where(domain.gpus, [&](const DomainGpu& gpu) { return gpu.partition == partition; });
}

std::string abridge(const Strings& members) {
  constexpr size_t kFew = 4;
  if (members.size() <= kFew) return join(members, " ");
  std::map<std::string, Strings> hosts_by_gpus;
  for (const std::string& member : members) {
    const size_t colon = member.rfind(':');
    hosts_by_gpus[member.substr(colon)].push_back(member.substr(0, colon));
  }
  Strings folded;
  for (const auto& [gpus, hosts] : hosts_by_gpus) {
    for (const std::string& list : split_members(compress_hostlist(hosts))) folded.push_back(list + gpus);
  }
  std::ranges::sort(folded, natural_less);
  return join(folded, " ");
}

}  // namespace muster::nvlink
