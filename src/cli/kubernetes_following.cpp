#include "cli/kubernetes_following.h"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "backends/kubernetes/blueprint.h"
#include "backends/kubernetes/write_queue.h"
#include "base/files.h"
#include "base/poller.h"
#include "base/temporary_folder.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/reporting.h"
#include "clients/kube/object.h"
#include "operator/crd/runs.h"
#include "operator/install/installation.h"
#include "operator/runs/object_journal.h"
#include "operator/runs/settings.h"
#include "run/history/convictions.h"
#include "run/journal/sqlite_journal.h"
#include "run/journal/state_folder.h"
#include "run/prepare/stored_history.h"

namespace muster::cli {
namespace {

/// Empty unless it is known which operator ran it, and its key may be read.
std::string seal_key_for(const kube::Client& client, const Doc& resource) {
  const std::string ns = kube::key_of(resource).ns;
  std::vector<install::Operator> operators;
  try {
    operators = install::find_operators(client, "");
  } catch (const kube::ApiError& error) {
    if (error.status != 403) throw;
    return "";
  }
  std::erase_if(operators, [&](const install::Operator& one) {
    return !one.watched_namespace.empty() && one.watched_namespace != ns;
  });
  // One that runs outside the cluster keeps its key in its context's namespace.
  return operators.size() > 1
             ? ""
             : runs::key_that_sealed(client, operators.empty() ? ns : operators[0].ns, resource);
}

/// A run in a cluster, as of the last look.
class RemoteRun {
 public:
  RemoteRun(const kube::Client& client, Doc resource, std::string seal_key = "")
      : client_(client),
        resource_(std::move(resource)),
        reader_(kubernetes::site_of(resource_), std::move(seal_key)) {}

  std::string title() const { return resource_["kind"].text() + " " + kube::key_of(resource_).text(); }
  bool has_ended() const { return crd::has_ended(resource_); }
  bool is_noticed() const {
    return resource_.has("status") || kube::has_finalizer(resource_, runs::kFinalizer);
  }
  std::optional<Run>& run() { return reader_.run(); }

  /// The resource comes first: if it has ended, its journal is whole.
  Changes look() {
    const Doc now = client_.find(kube::kind_of(resource_), kube::key_of(resource_)).value_or(Doc());
    if (kube::uid_of(now) != kube::uid_of(resource_) || kube::is_deleting(now))
      throw CouldNotTest("the {} has been deleted", title());
    Changes changes = reader_.read(client_);
    resource_ = now;
    return changes;
  }

  void ask_to_halt() const {
    Doc patch;
    kube::at(patch, {"metadata", "annotations", runs::kStopAnnotation}) = "its user pressed Ctrl-C";
    client_.patch(kube::kind_of(resource_), kube::key_of(resource_), patch);
  }

  /// Throws InvalidInput or CouldNotTest if there is none.
  const Run& outcome() {
    const std::string summary = resource_["status"]["summary"].text();
    if (kube::find_condition(resource_, "Failed")["reason"].text() == "InvalidSpec")
      throw InvalidInput(summary);
    if (!run() && has_ended()) throw CouldNotTest(summary);
    if (!run()) throw CouldNotTest("the {} has not begun{}", title(), summary.empty() ? "" : ": " + summary);
    // The operator may have been unable to journal why it gave up.
    if (has_ended() && !run()->status.ended)
      run()->status = {.halt = Halt{.message = summary}, .ended = current_time()};
    if (has_ended()) runs::check_against_status(*run(), resource_["status"]);
    return *run();
  }

  /// Puts the logs that outlived their pods where a run in `folder` has its own.
  void save_logs(const std::string& folder) {
    const auto logs = runs::read_kept_logs(client_, kubernetes::site_of(resource_), *run());
    if (!logs.empty()) std::filesystem::create_directories(logs_folder(folder));
    for (const auto& [job, text] : logs) write_file(log_path(folder, job), text);
  }

  int print(const Arguments& arguments) {
    const Run& so_far = outcome();
    std::optional<TemporaryFolder> folder;
    const bool copies = arguments.has("--copy-logs");
    if (copies || resource_["kind"].text() == "WorkloadRun") save_logs(folder.emplace("muster-logs").path());
    const std::string logs = folder ? folder->path() : "";
    const int status = print_report(so_far, copies ? logs : "", !so_far.status.ended, arguments, logs);
    // What became of convictions is known only after the journal has ended.
    for (const Doc& warning : resource_["status"]["warnings"].items()) {
      if (warning.text().starts_with("convicted ")) print_notice("warning: ", warning.text());
    }
    if (has_ended() || status != kExitPassed) return status;
    print_notice("muster: ", fmt::format("the operator has not yet confirmed that the {} passed", title()));
    return kExitCouldNotTest;
  }

 private:
  const kube::Client& client_;
  Doc resource_;
  runs::JournalReader reader_;
};

void keep_copy(RemoteRun& remote, const Doc& resource, const Arguments& arguments) {
  Run run = remote.outcome();
  const std::string file = arguments.value("--kubeconfig");
  run.header.backend_config.set(
      history::kKubernetesKey,
      Doc::object({{"kubeconfig", file.empty() ? "" : std::filesystem::absolute(file).string()},
                   {"context", arguments.value("--context")},
                   {"namespace", kube::key_of(resource).ns}}));
  try {
    const StateFolder state = StateFolder::from_environment();
    // Whoever follows it again must not make one conviction look like two.
    for (const std::string& id : state.runs_started_at(run.header.started)) {
      const RunHeader stored = load_run(state.folder_of(id)).header;
      if (stored.started == run.header.started && stored.name == run.header.name) return;
    }
    run.header.id = state.add_run(run.header.started);
    SqliteJournal journal = SqliteJournal::create(state.folder_of(run.header.id), run);
    StoredHistory(print_warnings).remember(run, journal);
    remote.save_logs(state.folder_of(run.header.id));
  } catch (const std::runtime_error& error) {
    print_notice("warning: ", fmt::format("no copy of the run is kept here: {}", error.what()));
  }
}

/// False if it stopped waiting first.
bool wait_for_end(RemoteRun& remote, Time limit, bool quiet) {
  // An operator that has just crashed is replaced well within this.
  const Time notice_by = current_time() + std::chrono::minutes(1);
  ProgressDisplay progress;
  bool announced = false;
  bool halting = false;
  for (Time last_answer = current_time(); current_time() < limit;) {
    try {
      if (interrupt_signal() == SIGINT && !halting) remote.ask_to_halt();
      halting = interrupt_signal() == SIGINT;
      const Changes changes = remote.look();
      last_answer = current_time();
      if (remote.run() && !quiet && !std::exchange(announced, true))
        print_notice("",
                     fmt::format("{}: {}", remote.title(), count_of(nodes_of(*remote.run()).size(), "node")));
      if (remote.run() && !quiet) progress.update(*remote.run(), changes, current_time());
    } catch (const kube::ApiError& error) {
      if (error.transient()) last_answer = current_time();
      if (!kubernetes::may_pass(error, last_answer) || (!remote.run() && !error.transient())) throw;
    }
    if (remote.has_ended()) return true;
    if (!remote.is_noticed() && current_time() > notice_by) {
      throw CouldNotTest(
          "no operator has taken the {} up; see `muster setup status`. It will run once one does",
          remote.title());
    }
    if (interrupt_signal() != 0 && interrupt_signal() != SIGINT) break;
    Poller poller;
    poller.wake_by(std::min(limit, current_time() + std::chrono::milliseconds(500)));
    poller.wait();
  }
  return false;
}

}  // namespace

int follow_run(const kube::Client& client, const Doc& resource, std::optional<Duration> timeout,
               const Arguments& arguments) {
  catch_interrupts();
  const kube::Client brief = client.with_patience(std::chrono::seconds(2));
  RemoteRun remote(brief, resource);
  if (wait_for_end(remote, timeout ? current_time() + *timeout : Time::max(), arguments.has("--quiet"))) {
    const int status = remote.print(arguments);
    keep_copy(remote, resource, arguments);
    return status;
  }
  const kube::Key key = kube::key_of(resource);
  print_notice("muster: ",
               fmt::format("the {} goes on, and holds its nodes. Follow it with `muster certify --backend "
                           "kubernetes -n {} --resume {}`, or stop it by deleting it",
                           remote.title(), key.ns, key.name));
  return remote.print(arguments);
}

Run await_run(const kube::Client& client, const Doc& resource, const Arguments& arguments) {
  catch_interrupts();
  const kube::Client brief = client.with_patience(std::chrono::seconds(2));
  RemoteRun remote(brief, resource);
  if (!wait_for_end(remote, Time::max(), arguments.has("--quiet")))
    throw CouldNotTest("the {} goes on; stop it by deleting it", remote.title());
  keep_copy(remote, resource, arguments);
  return remote.outcome();
}

int print_run_as_it_stands(const kube::Client& client, const Doc& resource, const Arguments& arguments) {
  RemoteRun remote(client, resource, seal_key_for(client, resource));
  remote.look();
  return remote.print(arguments);
}

}  // namespace muster::cli
