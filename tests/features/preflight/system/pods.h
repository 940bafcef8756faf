#pragma once

#include <fcntl.h>

#include <filesystem>
#include <list>

#include "base/files.h"
#include "base/tcp.h"
#include "features/preflight/pod_contract.h"
#include "support/muster.h"

namespace muster::test {

/// Runs muster-preflight as a kubelet would, with this machine's loopback for every pod's address.
class Pods : public MusterTest {
 protected:
  struct Pod {
    std::string files;
    std::optional<Process> process;

    /// -1 if it does not end.
    int status() { return process->wait(3min).value_or(ExitStatus{-1}).code; }
    std::string log() const { return read_file(files + ".log"); }
    preflight::PreflightSummary summary() {
      status();
      return preflight::read_summary(read_file(files + ".message")).value();
    }
  };

  Pods() {
    env["GLOO_SOCKET_IFNAME"] = "lo";
    env[preflight::variables::kPort] = std::to_string(local_port(listen_tcp("127.0.0.1:0").get()));
    env[preflight::variables::kBudget] = "3m";
    env[preflight::variables::kMaxBytes] = "256K";
    program = {build_path(preflight::kPreflightProgram)};
  }
  void TearDown() override {
    pods_.clear();
    MusterTest::TearDown();
  }

  /// Their figures are simulated, and so do not depend on this machine's load.
  void use_gpu_doubles(const std::string& faults = "") {
    env["LD_LIBRARY_PATH"] = build_path("tests/node/probe/doubles");
    env["DOUBLE_FAULTS"] = faults;
  }

  Pod& start_pod(Environment own) {
    Pod& pod = pods_.emplace_back();
    pod.files = folder.path("pod" + std::to_string(pods_.size()));
    own.insert(env.begin(), env.end());
    own[preflight::variables::kTerminationLog] = pod.files + ".message";
    const Fd log(open((pod.files + ".log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    pod.process.emplace(ProcessSpec{.words = program, .env = own, .output = log.get(), .errors = log.get()});
    return pod;
  }

  /// All at once, as the kubelet updates a volume.
  void mount(const std::string& name, const std::string& content) {
    std::filesystem::rename(folder.write("next", content), folder.path(name));
  }

 private:
  std::list<Pod> pods_;
};

}  // namespace muster::test
