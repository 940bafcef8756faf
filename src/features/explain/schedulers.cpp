#include "features/explain/schedulers.h"

#include <re2/re2.h>

#include <filesystem>
#include <thread>

#include "clients/kube/client.h"
#include "clients/slurm/jobs.h"
#include "features/explain/files.h"
#include "features/explain/launcher_lines.h"
#include "features/explain/ras.h"
#include "model/groups/launcher_keys.h"

namespace muster::explain {
namespace {

using Fields = std::map<std::string, std::string>;

Fields from_controller(const slurm::Client& client, const std::string& id) {
  const std::string shown = client.run({"scontrol", "show", "job", id});
  if (contains(shown, "\n\nJobId=")) throw InvalidInput("{} is several jobs; name one, as {}_1", id, id);
  Fields fields;
  // A path may hold blanks, and stands on a line of its own.
  static const RE2 field(
      R"((?m)^ +(WorkDir|StdOut|StdErr)=(.*)$|\b(JobId|JobState|NodeList|NumTasks)=(\S*))");
  re2::StringPiece rest(shown);
  for (std::array<std::string, 4> part;
       RE2::FindAndConsume(&rest, field, part.data(), &part[1], &part[2], &part[3]);)
    fields.emplace(part[0] + part[2], part[1] + part[3]);
  return fields;
}

Fields from_accounting(const slurm::Client& client, const std::string& id) {
  const std::string shown = client.run({"sacct", "--allocations", "--noheader", "--parsable2", "--allusers",
                                        "--jobs=" + id, "--format=JobIDRaw,State,NodeList,WorkDir"});
  const auto cells = split(trim(shown), '|');
  if (cells.size() != 4) throw InvalidInput("Slurm knows no single job {}", id);
  return {{"JobId", std::string(cells[0])},
          {"JobState", std::string(cells[1])},
          {"NodeList", std::string(cells[2])},
          {"StdOut", fmt::format("{}/slurm-{}.out", cells[3], id)}};
}

void add_container(const kube::Client& client, const Doc& pod, const Doc& status, Evidence& evidence) {
  const kube::Key key{client.config().ns, pod["metadata"]["name"].text()};
  const std::string name = fmt::format("pod/{}/{}", key.name, status["name"].text());
  // The Jobs of a JobSet each count from 0, so their indices are no ranks.
  const Doc& index = pod["metadata"]["annotations"][kCompletionIndexKey];
  Origin writer{.host = pod["spec"]["nodeName"].text()};
  if (const auto task = parse_int(index.text()); task && !pod["metadata"]["labels"].has(kJobSetJobIndexLabel))
    writer.task = static_cast<int>(*task);
  evidence.logs.sightings.insert(writer);
  // A container that was restarted failed before that.
  const bool previous = !status["state"].has("terminated") && status["lastState"].has("terminated");
  const Doc& end = status[previous ? "lastState" : "state"]["terminated"];
  const kube::Request request{
      .path = kube::path_of(kube::kPods, key, "log"),
      .query = {{"container", status["name"].text()}, {"previous", previous ? "true" : ""}}};
  try {
    read_log(
        name, writer, [&](const auto& take) { client.stream(request, std::chrono::seconds(60), take); },
        evidence);
  } catch (const kube::ApiError& error) {
    evidence.notes.push_back(fmt::format("{} is not read: {}.", name, error.what()));
  }
  const ExitStatus exit = status_from_shell(static_cast<int>(end["exitCode"].integer()));
  std::optional<Sign> sign =
      end["reason"].text() == "OOMKilled" ? Sign::kSetup : sign_of_exit(exit.code - exit.signal);
  // The kubelet kills a pod that is deleted and does not stop.
  if (!sign || pod["metadata"].has("deletionTimestamp")) return;
  evidence.logs.events.push_back(
      {.sign = *sign,
       .origin = writer,
       .quote = {name, fmt::format("{}: it {}", end["reason"].text(), exit.describe())},
       .count = exit.code});
}

}  // namespace

void ask_ras_twice(const std::string& address, const Strings& launcher, Evidence& evidence) {
  // Longer than most jobs' steps.
  constexpr std::chrono::seconds kApart(10);
  for (const char* which : {"first", "second"}) {
    if (which[0] == 's') std::this_thread::sleep_for(kApart);
    const std::string reply = ask_ras(address, launcher);
    read_log(
        fmt::format("RAS, {} answer", which), {}, [&](const auto& take) { take(reply); }, evidence);
  }
}

Strings ask_slurm(const std::string& id, const std::string& ras_address, Evidence& evidence) {
  if (!RE2::FullMatch(id, R"(\d+(?:[_+]\d+)?)"))
    throw InvalidInput("--job: '{}' is no Slurm job's id. For Kubernetes, add --backend kubernetes", id);
  const slurm::Client client;
  Fields job;
  try {
    job = from_controller(client, id);
  } catch (const CouldNotTest& error) {
    if (!slurm::job_is_unknown(error.what())) throw;
    job = from_accounting(client, id);
  }
  const std::string& state = job["JobState"];
  if (slurm::field_value(job["NodeList"]).empty() || job["NodeList"].starts_with("None"))
    throw InvalidInput("job {} is {}, and has run on no node", id, state);
  evidence.job = id;
  evidence.nodes = slurm::printed_hosts(job["NodeList"]);
  evidence.task_per_node = parse_int(job["NumTasks"]) == std::ssize(evidence.nodes);
  evidence.logs.ended_well = state == "COMPLETED";
  if (state != "COMPLETED" && state != "RUNNING") {
    const bool cancelled = contains({"TIMEOUT", "PREEMPTED", "DEADLINE"}, state);
    evidence.logs.events.push_back({.sign = cancelled ? Sign::kCancelled : Sign::kExited,
                                    .quote = {"Slurm", "the job's state is " + state}});
  }
  if (state == "RUNNING") {
    try {
      ask_ras_twice(
          ras_address,
          {"srun", "--jobid=" + job["JobId"], "--overlap", "--nodes=1", "--ntasks=1", "--immediate=20"},
          evidence);
    } catch (const CouldNotTest& error) {
      evidence.notes.push_back(fmt::format("{}.", error.what()));
    }
  }
  Strings files;
  for (const std::string& file : std::set{job["StdOut"], job["StdErr"]}) {
    if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored)) {
      files.push_back(file);
    } else if (!file.empty()) {
      evidence.notes.push_back(fmt::format("The job's output is not at {}; name it as a PATH.", file));
    }
  }
  return files;
}

void ask_kubernetes(const kube::Client& client, const std::string& name, Evidence& evidence) {
  const std::string bare = name.substr(name.rfind('/') + 1);
  if (!RE2::FullMatch(bare, R"([a-z0-9][-a-z0-9.]*)"))
    throw InvalidInput("--job: '{}' is no name on Kubernetes", name);
  std::vector<Doc> pods;
  for (const char* label : {kJobSetLabel, kKubeflowJobLabel, "job-name"}) {
    if (pods.empty())
      pods =
          client.list(kube::kPods, {.ns = client.config().ns, .labels = fmt::format("{}={}", label, bare)});
  }
  if (pods.empty())
    throw InvalidInput("namespace {} has no pod of a Job, JobSet or PyTorchJob called {}", client.config().ns,
                       bare);
  evidence.job = client.config().ns + "/" + bare;
  std::set<std::string> nodes;
  bool succeeded = true;
  for (const Doc& pod : pods) {
    const std::string node = pod["spec"]["nodeName"].text();
    succeeded &= pod["status"]["phase"].text() == "Succeeded";
    if (node.empty()) continue;
    nodes.insert(node);
    for (const Doc* alias : {&pod["metadata"]["name"], &pod["spec"]["hostname"], &pod["status"]["podIP"]}) {
      if (!alias->text().empty()) evidence.logs.aliases[alias->text()] = node;
    }
    for (const Doc& status : pod["status"]["containerStatuses"].items())
      add_container(client, pod, status, evidence);
  }
  evidence.nodes.assign(nodes.begin(), nodes.end());
  evidence.logs.ended_well = succeeded;
}

}  // namespace muster::explain
