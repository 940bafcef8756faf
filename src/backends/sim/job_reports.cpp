// What a SimJob prints for the catalog's host check, DCGM and training.

#include <fmt/format.h>

#include <algorithm>

#include "backends/sim/job.h"

namespace muster::sim {
namespace {

std::string megatron_time(double seconds) {
  std::string time = format_time(Time(std::chrono::seconds(static_cast<int64_t>(seconds))));
  time[time.find('T')] = ' ';
  time.pop_back();
  return time;
}

std::string dcgm_test(const char* name, int gpus, const Hit* failing) {
  Strings results;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    const bool fails = failing != nullptr && failing->fault->device == gpu;
    results.push_back(
        fmt::format(R"({{"entity_group": "GPU", "entity_id": {}, "status": {}}})", gpu,
                    fails ? R"("Fail", "warnings": [{"warning": "simulated fault"}])" : R"("Pass")"));
  }
  return fmt::format(R"({{"name": "{}", "results": [{}]}})", name, join(results, ", "));
}

}  // namespace

std::string SimJob::report_opening() const {
  switch (request_->report) {
    case JobRequest::Report::kHost:
      return "# muster-host begin\n";
    case JobRequest::Report::kTraining:
      return fmt::format("using world size: {} (simulated)\n[after megatron is initialized] datetime: {}\n",
                         ranks(), megatron_time(0));
    default:
      return "simulated dcgmi\n";
  }
}

void SimJob::print_host_check(std::string& text) const {
  const Node& node = model_->description().inventory.nodes()[route_.nodes[0]];
  const int gpus = node.gpus.value_or(request_->ranks_per_node);
  if (gpus == 0) {
    text += "# muster-host unread nvidia-smi it is not on the PATH\n# muster-host end\n";
    return;
  }
  text += fmt::format(
      "# muster-host section nvidia-smi\n====NVSMI LOG====\nDriver Version : simulated\nAttached GPUs : {}\n",
      gpus);
  for (int gpu = 0; gpu < gpus; ++gpu) {
    text += fmt::format(
        "GPU 00000000:{:02X}:00.0\n  Product Name : {}\n  GPU Recovery Action : None\n  ECC Errors\n    "
        "Volatile\n"
        "      DRAM Uncorrectable : 0\n  Processes : None\n",
        16 + gpu, node.gpu_model.empty() ? "Simulated" : node.gpu_model);
  }
  text += "# muster-host end\n";
}

void SimJob::print_dcgm(std::string& text) const {
  const int gpus = request_->ranks_per_node;
  Strings categories;
  const auto add = [&](int level, const char* category, const char* test, const Hit* failing) {
    if (request_->dcgm_level >= level)
      categories.push_back(
          fmt::format(R"({{"category": "{}", "tests": [{}]}})", category, dcgm_test(test, gpus, failing)));
  };
  add(1, "Deployment", "software", nullptr);
  add(2, "Hardware", "memory", hit(FaultKind::kWrongData, end_));
  add(3, "Stress", "targeted_stress", hit(FaultKind::kSlowGpu, end_));
  text += fmt::format("{{\n\"DCGM Diagnostic\": {{\"test_categories\": [\n{}\n]}}\n}}\n",
                      join(categories, ",\n"));
}

void SimJob::print_training(std::string& text) {
  constexpr double kStepSeconds = 1;
  constexpr double kTflops = 450;
  constexpr double kStartSeconds = 5;
  constexpr int64_t kMostSteps = 2000;
  const int64_t steps = std::min(request_->steps, kMostSteps);
  const int64_t interval = request_->log_interval;
  double clock = kStartSeconds;
  for (int64_t step = interval; step <= steps; step += interval) {
    // A step goes at the pace of the slowest part.
    const Duration now = std::max(end_, start_ + std::chrono::seconds(static_cast<int64_t>(clock)));
    double share = 1;
    for (const auto& [fault, rank, after] : hits_) {
      if (fault->kind < FaultKind::kCrash && after <= now) share = std::min(share, fault->factor);
    }
    const double pace = noisy(share);
    clock += static_cast<double>(interval) * kStepSeconds / pace;
    text += fmt::format(
        " [{}] iteration {}/ {} | elapsed time per iteration (ms): {:.1f} | throughput per GPU "
        "(TFLOP/s/GPU): {:.1f} |\n",
        megatron_time(clock), step, steps, 1e3 * kStepSeconds / pace, kTflops * pace);
  }
  text += fmt::format("[after training is done] datetime: {}\n", megatron_time(clock));
}

}  // namespace muster::sim
