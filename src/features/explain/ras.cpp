#include "features/explain/ras.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/process.h"
#include "base/tcp.h"
#include "formats/doc/parse.h"

namespace muster::explain {
namespace {

RasProcess& process_in(RasReply& reply, const std::string& host, int pid, int gpu) {
  RasProcess& process = reply.processes[{host, pid}];
  process.origin.host = host;
  process.origin.pid = pid;
  process.origin.gpu = gpu;
  return process;
}

void compare_counts(const std::vector<std::pair<RasProcess*, int64_t>>& counts, int64_t most, bool differ,
                    const std::string& operation) {
  for (const auto& [process, count] : counts) {
    if (count < most) process->behind.insert(fmt::format("{} {}", operation, count));
    process->ahead |= differ && count == most;
  }
}

}  // namespace

void RasTextReader::finish() {
  compare_counts(listed_, most_, true, operation_);
  listed_.clear();
  operation_.clear();
  most_ = 0;
}

bool RasTextReader::read_table(std::string_view text) {
  static const RE2 totals(R"(\d+ +\S+ +\S+ +\d+ +(\d{1,7}))");
  static const RE2 group(R"((\d{1,7}) +\d+ +\S+ +\S+ +(\d{1,7}) +\d+ +[A-Z].*)");
  int number = 0;
  int size = 0;
  if (RE2::FullMatch(text, group, &number, &size)) {
    sizes_[number] = size;
    return true;
  }
  return replies_.back().ranks == 0 && RE2::FullMatch(text, totals, &replies_.back().ranks);
}

bool RasTextReader::read(std::string_view text, const std::string& file, int64_t line) {
  if (text == "Job summary") {
    finish();
    replies_.emplace_back();
    sizes_.clear();
    return open_ = true;
  }
  if (!open_) return false;
  static const RE2 block(R"(#(\d{1,7})-\d+ \(\w+\) .*)");
  static const RE2 mismatch(R"(Communicator ranks have different (\w+) .*)");
  static const RE2 launched(
      R"((?:Rank \d+ has|\d+ ranks have) (?:launched up to operation (\d{1,18})|not launched))");
  static const RE2 member(R"(Rank (\d{1,7}) .*GPUs? (\d{1,4})\D.*process (\d{1,9}) on node (\S+))");
  static const RE2 silent(R"(Process (\d{1,9}) on node (\S+) managing GPUs? (\d{1,4}))");
  RasReply& reply = replies_.back();
  std::string word;
  int number = 0;
  int gpu = 0;
  int pid = 0;
  if (RE2::FullMatch(text, block, &number)) {
    finish();
    spans_job_ = sizes_[number] == reply.ranks;
    lists_missing_ = false;
    return true;
  }
  if (RE2::FullMatch(text, mismatch, &word)) {
    finish();
    operation_ = word;
    return true;
  }
  lists_missing_ |= text.starts_with("Missing communicator data");
  if (RE2::PartialMatch(text, launched, &word)) {
    count_ = parse_int(word).value_or(0);
    most_ = std::max(most_, count_);
  }
  const bool is_member = RE2::PartialMatch(text, member, &number, &gpu, &pid, &word);
  if (!is_member && !RE2::PartialMatch(text, silent, &pid, &word, &gpu)) return read_table(text);
  RasProcess& process = process_in(reply, word, pid, gpu);
  if (is_member && spans_job_) process.origin.rank = number;
  if (process.quote.text.empty()) process.quote = {fmt::format("{}:{}", file, line), std::string(text)};
  process.missing |= !is_member || lists_missing_;
  if (is_member && !operation_.empty()) listed_.emplace_back(&process, count_);
  return true;
}

std::optional<RasReply> read_ras_json(std::string json, const std::string& file) {
  if (!contains(json, "\"communicators\"")) return {};
  // NCCL 2.28 leaves this comma out of a missing rank.
  RE2::GlobalReplace(&json, R"(("nvml_dev": *-?\d+)(\s+"status"))", "\\1,\\2");
  const Doc top = parse_json(json, file);
  RasReply reply{.launched = 0};
  const auto find = [&](const Doc& rank) -> RasProcess& {
    return process_in(reply, rank["host"].text(), static_cast<int>(rank["pid"].integer()),
                      static_cast<int>(rank["nvml_dev"].integer()));
  };
  const Doc* largest = nullptr;
  for (const Doc& communicator : top["communicators"].items()) {
    if (largest == nullptr || communicator["size"].integer() > (*largest)["size"].integer())
      largest = &communicator;
    std::map<std::string, std::vector<std::pair<RasProcess*, int64_t>>> counts;
    for (const Doc& rank : communicator["ranks"].items()) {
      RasProcess& process = find(rank);
      for (const auto& [operation, count] : rank["collective_counts"].members()) {
        counts[operation].emplace_back(&process, count.integer());
        *reply.launched += static_cast<uint64_t>(count.integer());
      }
    }
    for (const auto& [operation, of_ranks] : counts) {
      const auto [least, most] = std::ranges::minmax(of_ranks | std::views::values);
      compare_counts(of_ranks, most, least < most, operation);
    }
    for (const Doc& rank : communicator["missing_ranks"].items()) find(rank).missing = true;
  }
  reply.ranks = static_cast<int>(reply.processes.size());
  if (largest != nullptr && (*largest)["size"].integer() >= reply.ranks) {
    for (const char* list : {"ranks", "missing_ranks"}) {
      for (const Doc& rank : (*largest)[list].items())
        find(rank).origin.rank = std::clamp<int64_t>(rank["rank"].integer(), 0, kMaxRanks);
    }
  }
  for (auto& [key, process] : reply.processes) {
    process.quote = {
        file, fmt::format("process {} on {} {}", key.second, key.first,
                          process.missing ? "does not answer"
                                          : "has launched up to " +
                                                join({process.behind.begin(), process.behind.end()}, ", "))};
  }
  return reply;
}

std::string ask_ras(const std::string& address, Strings launcher) {
  // bash needs nothing installed on the job's node. A release without JSON refuses the first command only.
  constexpr const char* kAsk =
      R"(exec 3<>"/dev/tcp/$0/$1" && printf 'SET FORMAT json\nVERBOSE STATUS\n' >&3 && cat <&3)";
  launcher.insert(launcher.end(),
                  {"bash", "-c", kAsk, host_in(address), address.substr(address.rfind(':') + 1)});
  const ProcessResult result = run_process({.words = std::move(launcher)}, std::chrono::seconds(60));
  if (!result.status.ok())
    throw CouldNotTest("NCCL RAS at {} gave no answer: {}", address,
                       result.timed_out ? "it took a minute" : split(result.errors, '\n')[0]);
  return result.output;
}

}  // namespace muster::explain
