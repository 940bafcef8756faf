#include "operator/runs/lab/runs_lab.h"

#include <fmt/core.h>

#include "base/poller.h"
#include "base/tcp.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"

namespace muster::test {

StartLog::StartLog() : listener_(listen_tcp("10.77.0.1:0")) {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::list<std::pair<Fd, std::string>> callers;
    while (!stop.stop_requested()) {
      Poller poller;
      poller.wake_by(current_time() + 100ms);
      for (auto& caller : callers) {
        poller.on_readable(caller.first.get(), [this, &caller] {
          auto& [socket, said] = caller;
          if (read_some(socket.get(), said) && !said.ends_with('\n')) return;
          const std::scoped_lock lock(mutex_);
          lines_.emplace_back(trim(said));
          socket.close();
        });
      }
      poller.on_readable(listener_.get(), [&] { callers.emplace_back(accept_tcp(listener_.get()), ""); });
      poller.wait();
    }
  });
}

std::string StartLog::framework(const std::string& tag, const std::string& script) const {
  const std::string command =
      fmt::format("trap exit TERM; echo {} $MUSTER_JOB $MUSTER_NODE | nc 10.77.0.1 {}; {}", tag,
                  local_port(listener_.get()), script);
  return fmt::format("framework: {{exec: {{command: [sh, -c, {}]}}}}", to_json(command));
}

Strings StartLog::starts(const std::string& tag) const {
  const std::scoped_lock lock(mutex_);
  Strings found;
  for (const std::string& line : lines_) {
    if (line.starts_with(tag + " ")) found.push_back(line.substr(tag.size() + 1));
  }
  return found;
}

void RunsInLab::create(const std::string& kind, const std::string& name, const std::string& spec) {
  Doc object = kube::new_object(crd::kind_of(kind), {ns, name});
  object.set("spec", parse_yaml("{" + spec + "}", name).at(0));
  client().create(crd::kind_of(kind), object);
}

void RunsInLab::create_workload(const std::string& name, const std::string& nodes, int size,
                                const std::string& spec) {
  create(
      "WorkloadRun", name,
      fmt::format("image: '{}', target: {{nodeNames: [{}]}}, numNodes: {}, {}", kBusybox, nodes, size, spec));
}

Doc RunsInLab::await_phase(const std::string& kind, const std::string& name, const Strings& phases) const {
  const auto has_come = [&](const Doc& object) {
    return contains(phases, object["status"]["phase"].text()) || object["status"].has("result");
  };
  return await_object(crd::kind_of(kind), {ns, name}, has_come, 4min)["status"];
}

Doc RunsInLab::await_end(const std::string& name, const std::string& kind) const {
  Doc status = await_phase(kind, name, {});
  Strings holding;
  for (const Doc& condition : status["conditions"].items()) {
    if (condition["status"].text() == "True")
      holding.push_back(condition["type"].text() + " " + condition["reason"].text());
  }
  status.set("holds", join(holding, ", "));
  return status;
}

std::optional<Run> RunsInLab::journal_of(const std::string& kind, const std::string& name) const {
  runs::JournalReader reader(kubernetes::site_of(client().get(crd::kind_of(kind), {ns, name})));
  reader.read(client());
  return std::move(reader.run());
}

Strings RunsInLab::leftovers(const std::string& prefix) const {
  Strings names;
  for (const kube::Kind& kind : {kube::kPods, kube::kBatchJobs}) {
    for (const Doc& object : client().list(kind, {ns, kubernetes::kRunLabel})) {
      if (kube::key_of(object).name.starts_with(prefix))
        names.push_back(kind.name + " " + kube::key_of(object).name);
    }
  }
  return names;
}

bool RunsInLab::in_time(const std::function<bool()>& condition) {
  for (const Time end = current_time() + 3min; current_time() < end; std::this_thread::sleep_for(100ms)) {
    if (condition()) return true;
  }
  return false;
}

}  // namespace muster::test
