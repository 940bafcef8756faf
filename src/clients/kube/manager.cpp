#include "clients/kube/manager.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/bytes/bytes.h"
#include "base/files.h"
#include "base/logging/log.h"
#include "base/poller.h"
#include "base/process.h"
#include "base/version.h"
#include "clients/http/server.h"
#include "clients/kube/leader.h"

namespace muster::kube {
namespace {

constexpr MetricName kApiRequests{"muster_api_requests_total",
                                  "Requests to the API server; code 0 had no answer"};
constexpr MetricName kLeader{"muster_leader", "1 on the replica that acts"};
constexpr MetricName kBuild{"muster_build_info", "The operator's version"};
constexpr MetricName kWatched{"muster_watched_objects", "Objects of which the operator keeps a copy"};
constexpr MetricName kWatchFailing{"muster_watch_failing", "1 while a copy may be stale"};
constexpr MetricName kMemory{"process_resident_memory_bytes", "Resident memory"};
constexpr MetricName kDescriptors{"process_open_fds", "Open file descriptors"};

std::vector<Gauge> process_gauges() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  std::error_code ignored;
  const auto descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd", ignored), {});
  return {{kBuild, {{"version", std::string(version())}}, 1},
          {kMemory, {}, pages * getpagesize()},
          {kDescriptors, {}, static_cast<double>(descriptors)}};
}

/// The file is read each time, so that its Secret can be rotated.
bool bears_token(const HttpRequest& request, const std::string& file) {
  if (file.empty()) return true;
  const std::string token(trim(read_file(file)));
  const auto given = request.headers.find("authorization");
  // Comparing digests tells nothing of how much was right.
  return !token.empty() && given != request.headers.end() &&
         hmac_sha256(token, given->second) == hmac_sha256(token, "Bearer " + token);
}

/// A container that restarts in its pod is the same contender, and so need not wait for its own lease.
std::string contender_name() {
  if (const char* pod = std::getenv("POD_NAME")) return pod;
  return fmt::format("{}_{}_{}", host_name(), getpid(), current_time().time_since_epoch().count());
}

}  // namespace

Manager::Manager(const Client& client, ManagerSettings settings)
    : lease_client_(client),
      client_(client.until(stop_.get_token())),
      settings_(std::move(settings)),
      served_(client_.with_patience(std::chrono::seconds(2))) {
  client_.observe([this](const std::string& method, int status) {
    metrics_.count(kApiRequests, {{"method", method}, {"code", std::to_string(status)}});
  });
  metrics_.add_gauges([this] {
    std::vector<Gauge> gauges = process_gauges();
    gauges.push_back({kLeader, {}, leading_ ? 1.0 : 0.0});
    for (const auto& [name, informer] : informers_) {
      gauges.push_back({kWatched, {{"watch", name}}, static_cast<double>(informer.size())});
      gauges.push_back({kWatchFailing, {{"watch", name}}, informer.failure().empty() ? 0.0 : 1.0});
    }
    return gauges;
  });
}

Manager::~Manager() {
  stop_.request_stop();
  for (auto& [name, informer] : informers_) informer.stop();
  while (!kept_.empty()) kept_.pop_back();
  client_.observe({});
}

Informer& Manager::informer(const Kind& kind, Selection selection, const Trim& trim) {
  if (kind.namespaced && selection.ns.empty()) selection.ns = settings_.watched_namespace;
  std::string name = kind.api_version + "/" + kind.plural;
  for (const std::string& narrowing : {selection.ns, selection.labels, selection.fields}) {
    if (!narrowing.empty()) name += " " + narrowing;
  }
  return informers_.try_emplace(name, client_, kind, std::move(selection), trim).first->second;
}

Controller& Manager::controller(std::string name, Reconcile reconcile, int workers) {
  Controller& made = controllers_.emplace_back(std::move(name), std::move(reconcile), workers, metrics_);
  while_leading([&made](const std::stop_token& stop) { made.run(stop); });
  return made;
}

std::string Manager::why_not_ready() const {
  for (const auto& [name, informer] : informers_) {
    if (informer.synced()) continue;
    const std::string failure = informer.failure();
    return fmt::format("cannot list {} yet{}{}", name, failure.empty() ? "" : ": ", failure);
  }
  return "";
}

bool Manager::wait_for_informers() const {
  while (!why_not_ready().empty()) {
    if (!pause_for(Duration(20), stopping())) return false;
  }
  return true;
}

void Manager::run_tasks(const std::vector<Task>& tasks) {
  std::vector<std::jthread> threads;
  threads.reserve(tasks.size());
  for (const Task& task : tasks) {
    threads.emplace_back([this, &task] {
      try {
        task(stopping());
      } catch (const std::exception&) {
        const std::scoped_lock lock(failure_mutex_);
        if (!stop_.stop_requested()) failure_ = std::current_exception();
        stop_.request_stop();
      }
    });
  }
}

void Manager::lead() {
  std::optional<Election> election;
  std::jthread holder;
  if (!settings_.lease.empty()) {
    election.emplace(lease_client_, Key{client_.config().ns, settings_.lease}, contender_name(),
                     settings_.lease_duration);
    if (!election->acquire(stopping())) return;
    holder = std::jthread([&](const std::stop_token& done) {
      if (election->hold(done)) return election->release();
      log_warning("lost the lease, and so ends at once");
      _exit(3);
    });
  }
  leading_ = true;
  log_info("leading");
  run_tasks(leader_tasks_);
  pause_for(Duration::max(), stopping());
}

void Manager::run() {
  catch_interrupts();
  std::optional<HttpServer> server;
  if (!settings_.listen.empty()) {
    server.emplace(settings_.listen, [this](const HttpRequest& request) -> HttpResponse {
      if (request.path == "/metrics" && !bears_token(request, settings_.metrics_token_file))
        return {
            .status = 401, .body = "a bearer token is needed\n", .headers = {{"WWW-Authenticate", "Bearer"}}};
      if (request.path == "/metrics")
        return {200, metrics_.expose(), "text/plain; version=0.0.4; charset=utf-8"};
      if (request.path != "/healthz" && request.path != "/readyz")
        return {404, "try /metrics, /healthz or /readyz\n"};
      const std::string obstacle = request.path == "/readyz" ? why_not_ready() : "";
      return obstacle.empty() ? HttpResponse{200, "ok\n"} : HttpResponse{503, obstacle + "\n"};
    });
    log_info(fmt::format("serving metrics and probes on port {}", server->port()));
  }
  for (auto& [name, informer] : informers_) informer.start();
  replica_tasks_.emplace_back([this](const std::stop_token& /*stop*/) { lead(); });
  std::jthread work([this] {
    if (!wait_for_informers()) return;
    log_info("ready");
    run_tasks(replica_tasks_);
  });
  // Polled, since another thread's Poller may take the interrupt's wake-up.
  std::map<std::string, bool> failing;
  while (interrupt_signal() == 0 && pause_for(Duration(200), stopping())) {
    for (const auto& [name, informer] : informers_) {
      const std::string failure = informer.failure();
      if (!std::exchange(failing[name], !failure.empty()) && !failure.empty())
        log_warning(fmt::format("cannot watch {}: {}", name, failure));
    }
  }
  for (const auto& step : last_steps_) {
    if (!stop_.stop_requested()) step();
  }
  stop_.request_stop();
  work.join();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace muster::kube
