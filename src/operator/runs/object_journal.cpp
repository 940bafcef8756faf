#include "operator/runs/object_journal.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backends/kubernetes/kubernetes_backend.h"
#include "backends/kubernetes/write_queue.h"
#include "base/bytes/bytes.h"
#include "clients/kube/backoff.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "node/agent/secure_channel.h"
#include "operator/crd/definition.h"
#include "run/engine/consistency.h"
#include "run/engine/verdict.h"
#include "run/plan/spec_migration.h"

namespace muster::runs {
namespace {

constexpr int kObjectJournalFormat = 1;
/// Together they stay well under a ConfigMap's 1 MiB. The second is small since each write stores all again.
constexpr size_t kLargestPart = 384 * 1024;
constexpr size_t kFullSegment = 48 * 1024;

kube::Key segment_key(const kubernetes::RunScope& site, int number) {
  return {site.ns, site.name_for(fmt::format("journal-{}", number))};
}

std::string seal_key(const std::string& key) { return key + ".seal"; }

std::string seal_for(const std::string& secret, const kubernetes::RunScope& site, const JournalEnd& end,
                     const std::string& key, const std::string& encoded) {
  return hmac_sha256(secret, fmt::format("{}\n{}\n{}\n{}", site.id, end.seal, key, encoded));
}

template <class Record>
void add_line(std::string& lines, const char* type, const Record& record, Doc line = Doc::object()) {
  line.add("type", type);
  line.add("record", to_doc(record));
  lines += to_json(line) + "\n";
}

}  // namespace

Changes JournalReader::read(const kube::Client& client) {
  Changes changes;
  try {
    // The next one is asked for first: if it is there, this one is complete.
    while (true) {
      const std::optional<Doc> next = client.find(kube::kConfigMaps, segment_key(site_, end_.segment + 1));
      if (end_.segment > 0) {
        end_.stored = client.get(kube::kConfigMaps, segment_key(site_, end_.segment));
        take_segment(end_.stored, changes);
      }
      if (!next) break;
      ++end_.segment;
    }
    if (run_ && last_key_ != checked_key_) check_whole(*run_);
    checked_key_ = last_key_;
    return changes;
  } catch (const InvalidInput& error) {
    throw InvalidInput("cannot read the journal {}: {}", segment_key(site_, end_.segment).text(),
                       error.what());
  }
}

void JournalReader::take_segment(const Doc& segment, Changes& changes) {
  Strings keys;
  for (const auto& [key, value] : segment["binaryData"].members()) keys.push_back(key);
  std::ranges::sort(keys);
  for (const std::string& key : keys) {
    if (key <= last_key_) continue;
    const std::vector<std::string_view> numbers = split(key, '.');
    if (numbers.size() != 3 || !parse_int(numbers[0])) throw InvalidInput("it has the key '{}'", key);
    if (parse_int(numbers[0]) > end_.entries + 1) throw InvalidInput("the entry before {} is missing", key);
    const std::string encoded = segment["binaryData"][key].text();
    const std::string seal = segment["data"][seal_key(key)].text();
    if (!secret_.empty() && seal != seal_for(secret_, site_, end_, key, encoded))
      throw InvalidInput("its entry {} does not bear this operator's seal", key);
    end_.seal = seal;
    end_.entries = static_cast<int>(*parse_int(numbers[0]));
    last_key_ = key;
    if (parse_int(numbers[1]) == 1) parts_.clear();
    parts_ += from_base64(encoded);
    if (numbers[1] == numbers[2]) take_entry(gunzip(std::exchange(parts_, {})), changes);
  }
}

void JournalReader::take_entry(std::string_view lines, Changes& changes) {
  std::vector<Node> nodes;
  for (const std::string_view text : split(trim(lines), '\n')) {
    const Doc line = parse_json(text, "an entry");
    const std::string type = line["type"].text();
    const Doc& record = line["record"];
    const auto workflow = static_cast<size_t>(line["workflow"].integer());
    if (line["format"].integer() > kObjectJournalFormat) {
      throw InvalidInput("it has format {}, and this muster reads up to {}; use a newer muster",
                         line["format"].integer(), kObjectJournalFormat);
    }
    if (type == "header") run_ = Run{.header = from_doc<RunHeader>(record)};
    if (!run_) throw InvalidInput("it has no beginning");
    if (type == "node") {
      nodes.push_back(from_doc<Node>(record));
    } else if (type == "workflow") {
      run_->workflows.push_back({.spec = from_doc<WorkflowSpec>(migrate_spec(record))});
    } else if (type == "job") {
      const auto position = static_cast<size_t>(line["position"].integer());
      Job job = from_doc<Job>(record);
      if (workflow >= run_->workflows.size() || position > run_->workflows[workflow].jobs.size())
        throw InvalidInput("the job '{}' belongs to no workflow", job.name);
      std::vector<Job>& jobs = run_->workflows[workflow].jobs;
      (position == jobs.size() ? jobs.emplace_back() : jobs[position]) = std::move(job);
      changes.jobs.insert({workflow, position});
    } else if (type == "conclusion" && workflow < run_->workflows.size()) {
      run_->workflows[workflow].conclusion = from_doc<Conclusion>(record);
      changes.concluded_workflows.insert(workflow);
    } else if (type == "status") {
      run_->status = from_doc<RunStatus>(record);
      changes.status = true;
    }
  }
  if (!run_ || run_->workflows.empty()) throw InvalidInput("it has no workflow");
  if (!nodes.empty()) run_->cluster = Cluster(std::move(nodes));
}

void check_against_status(const Run& run, const Doc& status) {
  const Outcome stored = judge_run(run).standing.outcome;
  const Outcome published = enum_from<Outcome>(status["result"].text()).value_or(Outcome::kCouldNotTest);
  // An operator that gives up says that it could not test, whatever it had found by then.
  if (stored == published || (published == Outcome::kCouldNotTest && stored == Outcome::kFailed)) return;
  throw InvalidInput("the run's journal is damaged or forged: it says {}, and the operator {} ({})",
                     name_of(stored), name_of(published), status["summary"].text());
}

ObjectJournal::ObjectJournal(const kube::Client& client, kubernetes::RunScope site, std::string secret,
                             JournalEnd end, std::stop_token stop)
    : client_(client.until(stop)),
      site_(std::move(site)),
      secret_(std::move(secret)),
      end_(std::move(end)),
      stop_(std::move(stop)),
      logs_(client_.with_patience(std::chrono::seconds(2)), site_) {}

void ObjectJournal::begin(const Run& run) {
  std::string lines;
  add_line(lines, "header", run.header, Doc::object({{"format", kObjectJournalFormat}}));
  for (const Node& node : run.cluster.nodes()) add_line(lines, "node", node);
  for (const Workflow& workflow : run.workflows) add_line(lines, "workflow", workflow.spec);
  append(lines);
}

void ObjectJournal::record(const Run& run, const Changes& changes) {
  std::string lines;
  for (const auto& [workflow, position] : changes.jobs) {
    const Job& job = run.workflows[workflow].jobs[position];
    if (job.result) logs_.close(run, job);
    add_line(lines, "job", job, Doc::object({{"workflow", workflow}, {"position", position}}));
  }
  for (const size_t workflow : changes.concluded_workflows)
    add_line(lines, "conclusion", run.workflows[workflow].conclusion, Doc::object({{"workflow", workflow}}));
  if (changes.status) add_line(lines, "status", run.status);
  append(lines);
}

void ObjectJournal::append(const std::string& lines) {
  const std::string bytes = gzip(lines);
  const size_t parts = (bytes.size() + kLargestPart - 1) / kLargestPart;
  ++end_.entries;
  for (size_t part = 0; part < parts; ++part) {
    const std::string key = fmt::format("{:08}.{:04}.{:04}", end_.entries, part + 1, parts);
    const std::string encoded = to_base64(std::string_view(bytes).substr(part * kLargestPart, kLargestPart));
    const std::string seal = seal_for(secret_, site_, end_, key, encoded);
    for (Time since = current_time();;) {
      try {
        store(key, encoded, seal);
        break;
      } catch (const kube::ApiError& error) {
        if (error.transient()) since = current_time();
        if (!stop_.stop_requested() && !error.conflict() && !kubernetes::may_pass(error, since))
          throw CouldNotTest("cannot write the journal: {}", error.what());
      }
      if (!kube::pause_for(Duration(200), stop_)) throw kubernetes::Abandoned();
    }
  }
}

void ObjectJournal::store(const std::string& key, const std::string& encoded, const std::string& seal) {
  size_t size = 0;
  for (const auto& [name, value] : end_.stored["binaryData"].members())
    size += name.size() + value.text().size();
  const bool fresh = end_.segment == 0 || size > kFullSegment;
  const kube::Key place = segment_key(site_, end_.segment + (fresh ? 1 : 0));
  Doc change = fresh ? site_.new_object(kube::kConfigMaps, place.name) : Doc();
  kube::at(change, {"binaryData", key}) = encoded;
  kube::at(change, {"data", seal_key(key)}) = seal;
  Doc stored;
  try {
    if (fresh) {
      kube::set_owner(change, site_.owner);
      stored = client_.create(kube::kConfigMaps, change);
    } else {
      kube::at(change, {"metadata", "resourceVersion"}) = kube::version_of(end_.stored);
      stored = client_.patch(kube::kConfigMaps, place, change);
    }
  } catch (const kube::ApiError& error) {
    if (!error.conflict()) throw;
    // Our own write whose answer was lost, somebody's label, or another operator.
    stored = client_.get(kube::kConfigMaps, place);
    if (stored["binaryData"][key].text() != encoded) {
      if (fresh || stored["binaryData"] != end_.stored["binaryData"]) throw kubernetes::Abandoned();
      end_.stored = std::move(stored);
      throw;
    }
  }
  end_.stored = std::move(stored);
  end_.seal = seal;
  if (fresh) ++end_.segment;
}

std::string journal_key(const kube::Client& client) {
  constexpr size_t kShortest = 32;
  const kube::Key place{client.config().ns, kJournalKeySecret};
  std::optional<Doc> stored = client.find(kube::kSecrets, place);
  if (!stored) {
    Doc secret = kube::new_object(kube::kSecrets, place);
    crd::mark_as_ours(secret);
    secret.set("immutable", true);
    secret.set("stringData", Doc::object({{"key", make_secret()}}));
    client.create_if_absent(kube::kSecrets, secret);
    stored = client.get(kube::kSecrets, place);
  }
  std::string key = (*stored)["data"]["key"].text();
  if (key.size() < kShortest)
    throw CouldNotTest("the Secret " + place.text() + " holds no key; delete it, and the operator makes one");
  return key;
}

std::string key_that_sealed(const kube::Client& client, const std::string& ns, const Doc& resource) {
  // The first run makes it, just before it starts. The two times come from different clocks.
  constexpr Duration kSlack = std::chrono::minutes(1);
  try {
    const Doc secret = client.find(kube::kSecrets, {ns, kJournalKeySecret}).value_or(Doc());
    const std::optional<Time> started = kube::parse_time(resource["status"]["startTime"].text());
    if (started && kube::parse_time(secret["metadata"]["creationTimestamp"].text()) > *started + kSlack)
      return "";
    return secret["data"]["key"].text();
  } catch (const kube::ApiError& error) {
    if (error.status != 403) throw;
    return "";
  }
}

}  // namespace muster::runs
