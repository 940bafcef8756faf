#include "features/explain/journal.h"

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/random.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"

namespace muster::explain {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 1;

fs::path folder_in(const std::string& state_folder) { return fs::path(state_folder) / "explanations"; }

/// The same for the same job, wherever its files lie.
std::string identity_of(const Explanation& explanation, const Evidence& evidence) {
  if (explanation.job) return *explanation.job;
  if (!evidence.dumps.empty()) return std::to_string(evidence.dumps.begin()->second.last_time);
  return join(each_of(explanation.lines, &Quote::text), "\n");
}

}  // namespace

void keep_explanation(const std::string& state_folder, const Explanation& explanation,
                      const Evidence& evidence) {
  const fs::path folder = folder_in(state_folder);
  std::error_code error;
  // The lines are from other people's logs.
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) throw CouldNotTest("cannot make {}: {}", folder.string(), error.message());
  const Doc record = Doc::object(
      {{"format", kFormat}, {"time", format_time(current_time())}, {"explanation", to_doc(explanation)}});
  replace_file(folder / fmt::format("{:016x}.json", stable_hash(identity_of(explanation, evidence))),
               to_pretty_json(record));
}

Doc suspected_hosts(const std::string& state_folder, const std::string& host, Strings& warnings) {
  std::map<std::string, std::vector<Doc>> jobs;
  std::error_code absent;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_in(state_folder), absent)) {
    if (file.path().extension() != ".json") continue;
    try {
      const std::string path = file.path();
      const Doc record = parse_json(read_file(path), path);
      if (record["format"].integer() != kFormat)
        throw InvalidInput("{} is of another release's format", path);
      const auto explanation = from_doc<Explanation>(record["explanation"]);
      if (explanation.cause != Cause::kHardware && explanation.cause != Cause::kUnknown) continue;
      std::set<std::string> counted;
      for (const Suspect& one : explanation.suspects) {
        if (!one.host || !counted.insert(*one.host).second) continue;
        jobs[*one.host].push_back(Doc::object({{"job", explanation.job.value_or("")},
                                               {"time", record["time"]},
                                               {"cause", name_of(explanation.cause)},
                                               {"what", one.what},
                                               {"cleared", one.cleared.value_or(false)}}));
      }
    } catch (const InvalidInput& error) {
      warnings.emplace_back(error.what());
    }
  }
  Doc hosts = Doc::array();
  for (auto& [name, its] : jobs) {
    std::ranges::sort(its, {}, [](const Doc& job) { return job["time"].text(); });
    if (host.empty() ? its.size() > 1 : name == host)
      hosts.push(Doc::object({{"name", name}, {"jobs", Doc::array(std::move(its))}}));
  }
  return hosts;
}

}  // namespace muster::explain
