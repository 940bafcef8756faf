#include "features/explain/log_reader.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/encoding.h"
#include "logs/lines/scan.h"

namespace muster::explain {
namespace {

std::optional<int> number_in(std::string_view text, const RE2& pattern) {
  int number = 0;
  return RE2::PartialMatch(text, pattern, &number) ? std::optional(number) : std::nullopt;
}

std::optional<int> rank_tag_in(std::string_view text) {
  static const RE2 tag(R"(\[rank(\d{1,6})\]:)", RE2::Latin1);
  return number_in(text, tag);
}

void read_nccl_prefix(std::string_view text, Origin& origin) {
  static const RE2 prefix(R"(([A-Za-z0-9][\w.-]{0,254}):(\d{1,9}):\d+ \[\d+\] )", RE2::Latin1);
  if (int pid = 0; RE2::PartialMatch(text, prefix, &origin.host, &pid)) origin.pid = pid;
}

/// Whether the line says that its process waited for another.
std::optional<Sign> sign_of_waiting(std::string_view text) {
  static const RE2 lost(
      "remote process exited|ncclRemoteError|Connection (?:closed|reset|refused)|Broken pipe|"
      "communicator was aborted|IBV_WC_WR_FLUSH_ERR|ot completion|DistNetworkError",
      RE2::Latin1);
  static const RE2 late("operation timeout|[Tt]imed out|Timeout|DistStoreError|unreachable|No route to host",
                        RE2::Latin1);
  if (RE2::PartialMatch(text, lost)) return Sign::kLostPeer;
  return RE2::PartialMatch(text, late) ? std::optional(Sign::kTimedOut) : std::nullopt;
}

std::optional<Sign> sign_of(const CrashRule& rule, std::string_view text, bool is_exception) {
  static const RE2 of_library(
      R"((?i:cuda|hip|nccl|cudnn|cublas)[ _]?(?i:error|status|failure)|nccl\w+Error|Dist\w+Error)",
      RE2::Latin1);
  if (rule.weight == Weight::kHardware)
    return rule.failure_class == FailureClass::kGpu ? Sign::kGpuFault : Sign::kHostFault;
  // Every process of a host hears of its ports' events, and most are harmless.
  if (rule.weight == Weight::kUnanswered)
    return contains(text, "async") ? std::nullopt : std::optional(Sign::kUnanswered);
  if (contains(text, " CANCELLED AT ")) return Sign::kCancelled;
  if (contains(text, "Node failure on")) return Sign::kKilled;
  if (rule.failure_class == FailureClass::kProgram)
    return contains(text, "mismatch") && contains(text, "collective") ? Sign::kDisagreed : Sign::kRaised;
  // A program chooses how much of a GPU's memory it asks for.
  if (rule.weight == Weight::kSetup) return contains(text, "out of memory") ? Sign::kRaised : Sign::kSetup;
  if (const auto waiting = sign_of_waiting(text)) return waiting;
  return is_exception && !RE2::PartialMatch(text, of_library) ? Sign::kRaised : Sign::kUnclear;
}

}  // namespace

void LogEvidence::add(LogEvidence other) {
  std::ranges::move(other.events, std::back_inserter(events));
  std::ranges::move(other.ras, std::back_inserter(ras));
  sightings.merge(other.sightings);
  for (auto& [size, members] : other.communicators) communicators[size].merge(members);
  aliases.merge(other.aliases);
  jobs.merge(other.jobs);
  under_torchrun |= other.under_torchrun;
  most_queued = std::max(most_queued, other.most_queued);
  world = std::max(world, other.world);
  ended_well |= other.ended_well;
}

LogReader::LogReader(std::string name, Origin writer, int64_t skipped)
    : name_(std::move(name)),
      writer_(std::move(writer)),
      skipped_(skipped),
      json_([this](const JsonCollector::Object& object) {
        try {
          if (auto reply = read_ras_json(object.text, name_)) evidence_.ras.push_back(std::move(*reply));
        } catch (const InvalidInput&) {
          // Programs print much that only looks like JSON.
          return;
        }
      }),
      inspector_(name_, {.accept_collapse = true}) {}

void LogReader::feed(std::string_view text) { lines_.feed(text); }

LogReader::Stream& LogReader::stream_of(const Line& line) {
  if (streams_.size() > kMaxEvents) streams_.clear();
  const auto [found, is_new] = streams_.try_emplace(line.source, Stream{.origin = writer_});
  if (!is_new) return found->second;
  static const RE2 srun(R"((?:^|Z | [FP] ) *(\d{1,6}):(?: |$))", RE2::Latin1);
  static const RE2 mpirun(R"(\[(?:\d+,)?(\d{1,6})\][< ])", RE2::Latin1);
  const std::string_view prefix =
      line.whole.substr(0, line.whole.size() - std::min(line.whole.size(), line.text.size()));
  Origin& origin = found->second.origin;
  origin.rank = rank_tag_in(prefix);
  for (const RE2* label : {&srun, &mpirun}) {
    if (const auto task = number_in(prefix, *label)) origin.task = task;
  }
  if (origin.host.empty() && (origin.rank || origin.task)) origin.host = line.host;
  if (origin.rank || origin.task) evidence_.sightings.insert(origin);
  recognised_ |= origin.rank || origin.task;
  return found->second;
}

Origin LogReader::origin_of(const Line& line, const Stream& stream) {
  if (stream.summary.entry.rank) return stream.summary.entry;
  Origin origin = stream.origin;
  // A line may follow a progress bar that has no line end.
  if (!origin.rank) origin.rank = rank_tag_in(line.text);
  if (origin.host.empty()) origin.host = line.host;
  read_nccl_prefix(line.text, origin);
  if (origin.pid && (origin.rank || origin.task) && evidence_.sightings.size() < kMaxEvents)
    evidence_.sightings.insert(origin);
  return origin;
}

void LogReader::add(Event event, const Line& line) {
  if (evidence_.events.size() == kMaxEvents || !seen_.emplace(event.sign, event.origin, event.subject).second)
    return;
  event.quote = {fmt::format("{}:{}", name_, line_), std::string(trim(line.whole))};
  shorten(event.quote.text, Complaints::kMaxMessageBytes);
  // A hung job may be ended days after it stopped.
  if (event.sign > Sign::kHostFault && event.sign != Sign::kExited && event.sign != Sign::kCancelled)
    event.first = event.last = moment_of(line);
  evidence_.events.push_back(std::move(event));
}

void LogReader::read_nccl_info(std::string_view text, const Stream& stream) {
  static const RE2 joined(R"( rank (\d{1,6}) nranks (\d{1,6}) cudaDev (\d{1,4})(?: nvmlDev (\d{1,4}))?)",
                          RE2::Latin1);
  static const RE2 address(R"((?:OOB|Bootstrap ?: Using) [\w.-]+:([^<% ]+))", RE2::Latin1);
  recognised_ = true;
  const bool complete = text.ends_with("Init COMPLETE") && !contains(text, "ncclCommSplit");
  if (!complete && !text.ends_with('>')) return;
  Origin origin = stream.origin;
  read_nccl_prefix(text, origin);
  if (!origin.pid || evidence_.sightings.size() >= kMaxEvents) return;
  std::string word;
  if (RE2::PartialMatch(text, address, &word)) evidence_.aliases.emplace(word, origin.host);
  int rank = 0;
  int size = 0;
  int device = 0;
  if (complete && RE2::PartialMatch(text, joined, &rank, &size, &device, &word)) {
    origin.gpu = parse_int(word).value_or(device);
    evidence_.communicators[size].insert(
        {.rank = rank, .host = origin.host, .pid = origin.pid, .gpu = origin.gpu});
  }
  evidence_.sightings.insert(std::move(origin));
}

bool LogReader::read_watchdog(const Line& line, const Stream& stream) {
  static const RE2 any(
      "by watchdog at work|Timeout at NCCL work|ast enqueued NCCL work|but didn't join|"
      "Fatal Python error: (?:Segm|Bus)|number of connected peer ranks",
      RE2::Latin1);
  static const RE2 counters(
      R"(dump signal.*ast enqueued NCCL work: (-?\d{1,18}), last completed NCCL work: (-?\d{1,18}))",
      RE2::Latin1);
  static const RE2 absent(R"(\[([\d, ]+)\] finished collective #\d+, but didn't join)", RE2::Latin1);
  static const RE2 peers(R"(connected peer ranks is : (\d{1,6}))", RE2::Latin1);
  if (!RE2::PartialMatch(line.text, any)) return false;
  const Origin origin = origin_of(line, stream);
  int64_t queued = 0;
  int64_t finished = 0;
  if (std::string ranks; RE2::PartialMatch(line.text, absent, &ranks)) {
    for (const std::string_view word : split(ranks, ',')) {
      if (const auto rank = parse_int(trim(word)); rank && *rank < kMaxRanks)
        add({.sign = Sign::kIdle, .origin = {.rank = static_cast<int>(*rank)}, .count = -2}, line);
    }
  } else if (RE2::PartialMatch(line.text, counters, &queued, &finished)) {
    evidence_.most_queued = std::max(evidence_.most_queued, queued);
    const bool idle = queued == finished && !contains(line.text, "this local rank");
    add({.sign = idle ? Sign::kIdle : Sign::kTimedOut, .origin = origin, .count = queued}, line);
  } else if (const auto others = number_in(line.text, peers)) {
    evidence_.world = std::max(evidence_.world, *others + 1);
  } else if (contains(line.text, "Fatal Python")) {
    add({.sign = Sign::kCrashed, .origin = origin}, line);
  } else if (contains(line.text, "Timeout at")) {
    add({.sign = Sign::kTimedOut, .origin = origin}, line);
  }
  return recognised_ = true;
}

bool LogReader::follow_traceback(const Line& line, Stream& stream) {
  static const RE2 frame(R"re(File "([^"]{1,400})", line (\d{1,9}), in (\S{1,200}))re", RE2::Latin1);
  static const RE2 exception(
      R"([A-Za-z_][\w.]*(?:Error|Exception|Exit|Interrupt|Iteration|Failure|Expired)\w*(?:$|: ))",
      RE2::Latin1);
  const std::string_view text = trim(line.text);
  stream.ignored |= text.starts_with("Exception ignored");
  if (text.ends_with("Traceback (most recent call last):")) {
    stream.traceback = line.text.find_first_not_of(' ');
    stream.call_site.clear();
  }
  if (!stream.traceback) return false;
  std::string file;
  std::string number;
  std::string function;
  if (RE2::FullMatch(text, frame, &file, &number, &function) && !is_library_file(file))
    stream.call_site = fmt::format("{}:{} in {}", file, number, function);
  re2::StringPiece rest(text);
  if (line.text.find_first_not_of(' ') > *stream.traceback || !RE2::Consume(&rest, exception)) return false;
  stream.traceback.reset();
  return true;
}

void LogReader::read_error(const Line& line, Stream& stream, bool is_exception) {
  static const RE2 of_launcher(
      "^(?:torch.distributed.elastic|KeyboardInterrupt|SystemExit|subprocess.CalledProcess)", RE2::Latin1);
  static const RE2 peer(R"(peer ([^<% ]+))", RE2::Latin1);
  static const RE2 own_call(
      R"(is running collective: CollectiveFingerPrint\((.*?)(?:, TensorDeviceTypes|\)))", RE2::Latin1);
  const std::string_view text = trim(line.text);
  if (is_exception && (std::exchange(stream.ignored, false) || RE2::PartialMatch(text, of_launcher))) return;
  const CrashRule* rule = find_crash_rule(text);
  if (rule == nullptr && !is_exception) return;
  const auto sign =
      rule != nullptr ? sign_of(*rule, text, is_exception) : sign_of_waiting(text).value_or(Sign::kRaised);
  if (!sign) return;
  Event event{
      .sign = *sign, .origin = origin_of(line, stream), .call_site = is_exception ? stream.call_site : ""};
  if (rule != nullptr) {
    const Site site = complaint_of_crash(*rule, text).site;
    if (!site.host.empty()) event.origin.host = site.host;
    if (*sign <= Sign::kHostFault) event.subject = site.device;
  }
  if (*sign == Sign::kHostFault) event.origin = {.host = event.origin.host};
  // slurmstepd speaks for a whole step, under the label of its first task.
  if (contains(text, "slurmstepd") && *sign != Sign::kRaised) event.origin = {};
  if (*sign == Sign::kUnanswered || contains(text, "closed by remote peer"))
    RE2::PartialMatch(text, peer, &event.subject);
  if (*sign == Sign::kDisagreed) RE2::PartialMatch(text, own_call, &event.subject);
  add(std::move(event), line);
}

void LogReader::read(const Line& line) {
  if (++line_ <= skipped_) return;
  inspector_.read(line);
  const std::string_view text = trim(line.text);
  if (text.empty()) return;
  Stream& stream = stream_of(line);
  if (scan::find(text, " NCCL INFO ") != scan::kNowhere && scan::find(text, "NCCL WARN") == scan::kNowhere)
    return read_nccl_info(text, stream);
  json_.read(line);
  std::vector<Event> ended;
  const bool known = ras_.read(text, name_, line_) || launchers_.read(text, line_, stream.summary, ended);
  for (Event& event : ended) add(std::move(event), line);
  recognised_ |= known;
  if (known || read_watchdog(line, stream)) return;
  static const RE2 cancelled(R"(\*\*\* (?:JOB|STEP) (\d{1,12})\S* ON \S+ CANCELLED AT )", RE2::Latin1);
  if (std::string job; text.ends_with("***") && RE2::PartialMatch(text, cancelled, &job)) {
    evidence_.jobs.emplace(job, name_);
    add({.sign = contains(text, " DUE TO ") ? Sign::kCancelled : Sign::kExited}, line);
    return;
  }
  read_error(line, stream, follow_traceback(line, stream));
}

void LogReader::add_node_faults() {
  Inspection inspection;
  try {
    inspection = inspector_.finish();
  } catch (const InvalidInput&) {
    // It holds none of the formats that `inspect` reads.
    return;
  }
  recognised_ = true;
  const auto has = [&](LogFormat format) { return std::ranges::count(inspection.formats, format) > 0; };
  evidence_.ended_well =
      inspection.verdict == LogVerdict::kPassed && (has(LogFormat::kTraining) || has(LogFormat::kNcclTests));
  const bool has_faults = std::ranges::any_of(inspection.observation.complaints, &Complaint::own_fault);
  std::erase_if(evidence_.events, [&](const Event& event) {
    // Training that ran to its end had handled its errors.
    if (evidence_.ended_well && event.sign >= Sign::kRaised && event.sign <= Sign::kUnclear) return true;
    // The readers of a node's logs know better which of their lines matter, and whose they are.
    const bool of_node =
        inspection.formats[0] == LogFormat::kKernel || (has_faults && event.sign == Sign::kGpuFault);
    return of_node && !event.origin.rank && !event.origin.task && event.sign != Sign::kCancelled;
  });
  for (const Complaint& complaint : inspection.observation.complaints) {
    const FailureClass kind = complaint.failure_class;
    if (!complaint.own_fault || kind < FailureClass::kNetwork || kind > FailureClass::kHost) continue;
    Event& event = evidence_.events.emplace_back(
        Event{.sign = Sign::kHostFault,
              .origin = {.host = complaint.site.host.empty() ? writer_.host : complaint.site.host},
              .quote = {name_, complaint.message},
              .subject = complaint.site.device});
    for (const KernelEvent& logged : inspection.kernel_events) {
      if (logged.host == complaint.site.host && logged.pci_address == complaint.site.device && logged.first &&
          contains(complaint.message, logged.meaning))
        std::tie(event.first, event.last) = std::tie(logged.first, logged.last);
    }
  }
}

std::optional<LogEvidence> LogReader::finish() {
  lines_.flush();
  json_.finish();
  ras_.finish();
  add_node_faults();
  if (!recognised_ && evidence_.events.empty() && evidence_.ras.empty()) return {};
  return std::move(evidence_);
}

}  // namespace muster::explain
