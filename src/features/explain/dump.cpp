#include "features/explain/dump.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/doc/parse.h"
#include "logs/lines/scan.h"

// Each template reads a Pickle::Value or a Doc.

namespace muster::explain {
namespace {

using MemberLists = std::map<std::string, Dump::Members, std::less<>>;

constexpr size_t kMaxGroups = 4096;
constexpr size_t kMaxNameBytes = 200;
/// Of a list of shapes, dimensions or frames.
constexpr int kMaxListed = 256;

std::string name_in(const auto& value) { return std::string(value.text().substr(0, kMaxNameBytes)); }

Dump::Members members_in(std::string_view text, MemberLists& known) {
  if (const auto found = known.find(text); found != known.end()) return found->second;
  std::vector<int> ranks;
  for (std::string_view rest = text; !rest.empty();) {
    scan::take_while(rest, std::not_fn(scan::is_digit));
    const auto rank = parse_int(scan::take_digits(rest));
    if (rank >= kMaxRanks) throw InvalidInput("it lists rank {}, and the limit is {}", *rank, kMaxRanks);
    if (rank) ranks.push_back(static_cast<int>(*rank));
  }
  return known[std::string(text)] =
             ranks.empty() ? nullptr : std::make_shared<std::vector<int>>(std::move(ranks));
}

auto values_of(const Doc& table) { return table.members() | std::views::transform(&Doc::Member::value); }
auto values_of(const Pickle::Value& table) {
  const auto items = table.items();
  return std::views::iota(size_t{0}, items.size() / 2) |
         std::views::transform([items](size_t i) { return items[static_cast<ptrdiff_t>(2 * i + 1)]; });
}

Dump::Call call_of(const auto& entry) {
  const std::string name = name_in(entry["profiling_name"]);
  std::string_view rest = std::string_view(name).substr(name.find(':') + 1);
  Dump::Call call{.operation = std::string(scan::take_word(rest))};
  // "send 0->3" and "recv 0<-3" both end with the peer.
  if (const auto peer = parse_int(rest.substr(rest.find_last_of(">-") + 1)); peer && *peer < kMaxRanks)
    call.peer = static_cast<int>(*peer);
  static const Strings same_on_all_ranks = {
      "all_reduce", "broadcast", "reduce", "allreduce_coalesced", "_all_gather_base", "_reduce_scatter_base"};
  if (!contains(same_on_all_ranks, call.operation)) return call;
  uint64_t elements = 0;
  for (const auto& shape : entry["input_sizes"].items() | std::views::take(kMaxListed)) {
    uint64_t product = 1;
    for (const auto& length : shape.items() | std::views::take(kMaxListed))
      product *= static_cast<uint64_t>(length.integer());
    elements += product;
  }
  const auto& types = entry["input_dtypes"].items();
  call.size = fmt::format("{} {}", elements, types.empty() ? "elements" : name_in(types[0]));
  return call;
}

std::string call_site_of(const auto& entry) {
  for (const auto& frame : entry["frames"].items() | std::views::take(kMaxListed)) {
    if (!is_library_file(frame["filename"].text()))
      return fmt::format("{}:{} in {}", name_in(frame["filename"]), frame["line"].integer(),
                         name_in(frame["name"]));
  }
  return "";
}

/// The groups of one dump, by name.
class Groups {
 public:
  explicit Groups(Dump& dump) : dump_(dump) {}

  uint32_t find(const auto& name, const auto& description) {
    const auto text = name.text();
    if (const auto found = indices_.find(text); found != indices_.end()) return found->second;
    if (indices_.size() == kMaxGroups) throw InvalidInput("it has more than {} groups", kMaxGroups);
    dump_.groups.push_back({.name = name_in(name), .description = name_in(description)});
    return indices_[std::string(text)] = static_cast<uint32_t>(dump_.groups.size() - 1);
  }

 private:
  Dump& dump_;
  std::map<std::string, uint32_t, std::less<>> indices_;
};

struct Summary {
  Dump::Entry entry;
  bool between_two = false;
  bool retired = false;
  bool closes_batch = false;
};

/// An entry's own state may lag behind what later entries show.
void settle_states(std::vector<Summary>& all, Dump& dump) {
  using enum Dump::State;
  dump.hides_failure =
      std::ranges::any_of(all, &Summary::retired) &&
      std::ranges::all_of(all, [](const Summary& one) { return one.entry.state == kQueued; });
  std::vector<bool> later_finished(dump.groups.size());
  const Summary* batch = nullptr;
  for (Summary& one : all | std::views::reverse) {
    Dump::Entry& entry = one.entry;
    if (dump.hides_failure && one.retired) entry.state = kFinished;
    // Only the closing entry of a batch is ever updated.
    if (batch != nullptr && batch->entry.group == entry.group && batch->entry.number == entry.number) {
      entry.state = batch->entry.state;
    } else {
      batch = one.closes_batch ? &one : nullptr;
    }
    if (one.between_two || dump.hides_failure) continue;
    // NCCL runs a group's collectives in order.
    if (later_finished[entry.group]) entry.state = kFinished;
    later_finished[entry.group] = entry.state == kFinished;
  }
}

std::vector<Summary> summarise(const auto& entries, Groups& groups, Dump& dump) {
  std::vector<Summary> all;
  all.reserve(entries.size());
  for (const auto& entry : entries) {
    const auto& group = entry["process_group"].items();
    if (group.size() != 2) throw InvalidInput("an entry names no process group; PyTorch 2.4 and later do");
    Summary& one = all.emplace_back();
    one.between_two = entry["is_p2p"].boolean();
    one.retired = entry["retired"].boolean();
    one.closes_batch = entry["profiling_name"].text().ends_with("coalesced");
    const auto state = entry["state"].text();
    one.entry = {.group = groups.find(group[0], group[1]),
                 .number = entry[one.between_two ? "p2p_seq_id" : "collective_seq_id"].integer(),
                 .state = state == "completed" ? Dump::State::kFinished
                          : state == "started" ? Dump::State::kStarted
                                               : Dump::State::kQueued};
    if (!one.between_two) dump.groups[one.entry.group].last_collective = one.entry.number;
  }
  settle_states(all, dump);
  return all;
}

std::optional<Dump> dump_in(const auto& top, MemberLists& known) {
  const auto& entries = top["entries"].items();
  const auto configs = values_of(top["pg_config"]);
  if (top["version"].text().empty() || (configs.empty() && entries.empty())) return {};
  Dump dump;
  Groups groups(dump);
  for (const auto& config : configs | std::views::take(kMaxGroups)) {
    Dump::Members members = members_in(config["ranks"].text(), known);
    if (!members) continue;
    if (config["desc"].text() == "default_pg") dump.world = static_cast<int>(members->size());
    const uint32_t index = groups.find(config["name"], config["desc"]);
    dump.groups[index].members = std::move(members);
  }
  const std::vector<Summary> all = summarise(entries, groups, dump);
  if (all.empty()) return dump;

  const auto unfinished =
      std::ranges::find_if(all, [](const Summary& one) { return one.entry.state != Dump::State::kFinished; });
  const size_t middle = std::min<size_t>(unfinished - all.begin(), all.size() - 1);
  const size_t first = middle - std::min(middle, DumpReader::kKeptEntries);
  const size_t end = std::min(all.size(), middle + DumpReader::kKeptEntries);
  if (unfinished != all.end()) dump.pending = middle - first;
  const auto at = [&](size_t i) -> decltype(auto) { return entries.begin()[static_cast<ptrdiff_t>(i)]; };
  dump.entries.reserve(end - first);
  for (size_t i = first; i < end; ++i) {
    Dump::Call call = call_of(at(i));
    // The closing entry of a batch of sends and receives has no peer, and is no collective.
    if (all[i].between_two && !call.peer) call.peer = -1;
    const auto same = std::ranges::find(dump.calls, call);
    dump.entries.emplace_back(all[i].entry).call = static_cast<uint32_t>(same - dump.calls.begin());
    if (same == dump.calls.end()) dump.calls.push_back(std::move(call));
  }
  dump.call_site = call_site_of(at(middle));
  dump.last_time = at(all.size() - 1)["time_created_ns"].integer();
  return dump;
}

}  // namespace

bool is_library_file(std::string_view path) {
  return contains(path, "/torch/") || path.starts_with('<') ||
         (contains(path, "/lib/python3") && !contains(path, "-packages/"));
}

std::optional<Dump> DumpReader::read(std::string_view bytes) {
  if (bytes.starts_with('\x80')) return dump_in(pickle_.read(bytes), members_);
  try {
    return dump_in(parse_json(bytes, "JSON"), members_);
  } catch (const InvalidInput&) {
    if (std::ranges::count(bytes, '{') > std::ranges::count(bytes, '}')) throw CutOff();
    throw;
  }
}

}  // namespace muster::explain
