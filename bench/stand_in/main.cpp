// kubelet_stand_in COUNT ADDRESS CERTIFICATE KEY: creates so many Node objects and plays their kubelets. Each
// pod that is bound to one succeeds at once, and its log, served at ADDRESS, is a table of nccl-tests. It
// prints "ready", and when it is told to end, the logs that it served and the most that were open at once.

#include <fmt/core.h>

#include <atomic>
#include <cstdio>
#include <thread>

#include "base/files.h"
#include "base/poller.h"
#include "base/text.h"
#include "clients/http/server.h"
#include "clients/kube/informer.h"
#include "clients/kube/object.h"
#include "clients/kube/work_queue.h"
#include "formats/doc/parse.h"

namespace muster {
namespace {

constexpr int kThreads = 8;

/// With as many labels, conditions and images as a cloud's GPU node has.
Doc node_object(int number, const std::string& address, int port) {
  const std::string name = fmt::format("fake-{:04}", number);
  Doc node = kube::new_object(kube::kNodes, {"", name});
  Doc& labels = kube::at(node, {"metadata", "labels"});
  labels = Doc::object({{"kubernetes.io/hostname", name},
                        {"nvidia.com/gpu.present", "true"},
                        {"nvidia.com/gpu.product", "NVIDIA-H100-80GB-HBM3"},
                        {"nvidia.com/gpu.count", "8"}});
  for (int i = 0; i < 36; ++i) labels.add(fmt::format("feature.node.kubernetes.io/example-{}", i), "true");
  const Doc room = Doc::object({{"cpu", "192"}, {"memory", "2Ti"}, {"pods", "110"}, {"nvidia.com/gpu", "8"}});
  Doc& status = node.set("status", Doc::object({{"capacity", room}, {"allocatable", room}}));
  kube::at(status, {"addresses"}).push(Doc::object({{"type", "InternalIP"}, {"address", address}}));
  kube::at(status, {"daemonEndpoints", "kubeletEndpoint", "Port"}) = port;
  for (const std::string type : {"MemoryPressure", "DiskPressure", "PIDPressure", "Ready"}) {
    kube::at(status, {"conditions"})
        .push(Doc::object(
            {{"type", type}, {"status", type == "Ready" ? "True" : "False"}, {"reason", "Kubelet" + type}}));
  }
  for (int i = 0; i < 15; ++i) {
    const std::string image = fmt::format("registry.example/team/image-{}@sha256:{:064x}", i, i);
    kube::at(status, {"images"}).push(Doc::object({{"names", Doc::array({image})}, {"sizeBytes", 1 << 30}}));
  }
  return node;
}

std::string log_with_times() {
  std::string log;
  for (const char* line :
       {"# nThread 1 nGpus 1 minBytes 1073741824 maxBytes 1073741824 step: 2(factor) validation: 1",
        "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong",
        "1073741824 268435456 float sum -1 4473.9 240.00 480.00 0 4473.9 240.00 480.00 0",
        "# Out of bounds values : 0 OK", "# Avg bus bandwidth    : 480"})
    log += fmt::format("2026-01-01T00:00:00.000000000Z {}\n", line);
  return log;
}

void end_pods(const kube::Client& client, kube::WorkQueue& bound, const std::stop_token& stop) {
  const Doc ended =
      parse_json(R"({"status": {"phase": "Succeeded", "containerStatuses": [{"name": "node", "image": "x",
      "imageID": "", "ready": false, "restartCount": 0, "state": {"terminated": {"exitCode": 0}}}]}})",
                 "a status");
  while (const std::optional<kube::Key> pod = bound.take(stop)) {
    bool again = false;
    try {
      client.patch(kube::kPods, *pod, ended, kube::Patch::kMerge, "status");
    } catch (const kube::ApiError& error) {
      again = !error.not_found();
    }
    bound.done(*pod, again);
  }
}

void play(int count, const std::string& address, const TlsIdentity& identity) {
  catch_interrupts();
  std::atomic<int> served = 0;
  std::atomic<int> open = 0;
  std::atomic<int> most_open = 0;
  const auto serve_log = [&](const HttpRequest&) {
    const int now = ++open;
    for (int most = most_open; now > most && !most_open.compare_exchange_weak(most, now);) {
    }
    // Long enough for requests to pile up, if nothing holds them back.
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    --open;
    ++served;
    return HttpResponse{.body = log_with_times(), .headers = {{"Connection", "close"}}};
  };
  const HttpServer server(address + ":0", serve_log, [&] { return identity; }, {.threads = 128});
  const kube::Client client = kube::Client(kube::load_config()).with_patience(std::chrono::minutes(2));
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int first = 0; first < kThreads; ++first) {
    threads.emplace_back([&, first] {
      for (int i = first; i < count; i += kThreads)
        client.create_if_absent(kube::kNodes, node_object(i, address, server.port()));
    });
  }
  threads.clear();

  kube::WorkQueue bound;
  kube::Informer pods(client, kube::kPods, {.fields = "status.phase=Pending,spec.nodeName!="});
  pods.subscribe([&](const Doc& before, const Doc& after) {
    if (before.is_null() && after["spec"]["nodeName"].text().starts_with("fake-"))
      bound.add(kube::key_of(after));
  });
  pods.start();
  for (int i = 0; i < kThreads; ++i)
    threads.emplace_back([&](const std::stop_token& stop) { end_pods(client, bound, stop); });
  std::puts("ready");
  std::fflush(stdout);
  while (interrupt_signal() == 0) Poller().wait();
  threads.clear();
  fmt::print("{} {}\n", served.load(), most_open.load());
}

}  // namespace
}  // namespace muster

int main(int argc, char** argv) {
  using namespace muster;
  try {
    if (argc != 5) throw InvalidInput("usage: kubelet_stand_in COUNT ADDRESS CERTIFICATE KEY");
    play(static_cast<int>(parse_int(argv[1]).value_or(0)), argv[2], {read_file(argv[3]), read_file(argv[4])});
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
