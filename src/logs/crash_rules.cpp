#include "logs/crash_rules.h"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <deque>

namespace muster {
namespace {

// Launch, configuration and busy turn a failure into "could not test", so their patterns are narrow: each is
// a message that stops a run, and that broken hardware does not cause.
constexpr auto kCrashRules = [] {
  using enum FailureClass;
  using enum Weight;
  return std::to_array<CrashRule>({
      {kGpu, kHardware, "uncorrectable (?:ECC|NVLink) error|CUDA_ERROR_(?:ECC|NVLINK)_UNCORRECTABLE"},
      {kGpu, kHardware,
       "fallen off the bus|GPU is lost|GPU requires reset|Unable to determine the device handle"},
      {kGpu, kHardware,
       "unspecified launch failure|illegal memory access|illegal instruction was|hardware stack error"},
      {kGpu, kHardware, "launch timed out and was terminated|Invalid access of peer GPU memory"},
      {kGpu, kHardware, "system not yet initialized|invalid device ordinal|Invalid number of GPUs"},
      {kNetwork, kHardware,
       "IBV_WC_[A-Z_]*ERR|Got completion (?:from peer|with error)|got completion with error"},
      {kNetwork, kHardware, "NCCL WARN .*(?:[Gg]ot async (?:error |fatal )?event|async fatal event)"},
      {kNetwork, kHardware,
       "Transport retry count exceeded|ibv_modify_qp failed .*(?:timed out|unreachable)"},
      {kNetwork, kHardware, "NET/OFI .*completed with error"},

      {kBusy, kSetup, "busy or unavailable|exclusive-thread device already in use"},
      {kConfiguration, kSetup, "(?:CUDA|Cuda|HIP) (?:failure|error).*out of memory|CUDA out of memory"},
      {kConfiguration, kSetup, "[Dd]etected [0-9]+ oom[-_]kill event"},
      {kConfiguration, kSetup,
       "driver version is insufficient|no kernel image is available|Found no NVIDIA driver"},
      {kConfiguration, kSetup, "no CUDA-capable device is detected|Driver/library version mismatch"},
      {kConfiguration, kSetup,
       "unsupported display driver / cuda driver|compiled with an unsupported toolchain"},
      {kConfiguration, kSetup, "NCCL WARN .*(?:Failed to open libnvidia-ml|Duplicate GPU detected)"},
      {kConfiguration, kSetup, "NCCL WARN .*no (?:socket|usable listening) interface found"},
      {kConfiguration, kSetup,
       "NCCL WARN .*(?:(?:creating|failed to extend) .*/dev/shm/|network \\S+ not found)"},
      {kConfiguration, kSetup, "NCCL WARN .*ibv_(?:reg_mr|create_[cq][qp]).* failed.*Cannot allocate memory"},
      {kConfiguration, kSetup,
       "Test NCCL failure .*'invalid (?:usage|argument)|ncclInvalid(?:Usage|Argument):"},

      {kLaunch, kSetup,
       "There are not enough slots available|All nodes which are allocated for this job are"},
      {kLaunch, kSetup,
       "(?:mpirun|mpiexec|prterun|orterun) (?:was unable to (?:find|launch|start)|has detected an attempt)"},
      {kLaunch, kSetup, "(?:ORTE|PRTE) was unable to reliably start|unable to open the hostfile"},
      {kLaunch, kSetup, "\\*\\*\\* An error occurred in MPI_Init|It looks like MPI_INIT failed"},
      {kLaunch, kSetup, "ssh: (?:connect to host|Could not resolve hostname) ([\\w.-]+)"},
      {kLaunch, kSetup, "(?:@([\\w.-]+): )?Permission denied \\(publickey|Host key verification failed"},
      {kLaunch, kSetup,
       "(?:srun|sbatch|salloc): error: (?:Unable to (?:allocate|create step|confirm)|Invalid )"},
      {kLaunch, kSetup,
       "error: (?:execve\\(\\)|Task launch for .* failed on node ([\\w.-]+)|pyxis: .*(?:failed|couldn't))"},
      {kLaunch, kSetup,
       "error while loading shared libraries|version `GLIBC[\\w.]*' not found|[Ee]xec format error"},
      {kLaunch, kSetup,
       "(?:orted|prted|mpirun|srun|torchrun|dcgmi|muster-probe|_perf\\w*): (?:command not found|not found|No "
       "such file)"},
      {kLaunch, kSetup, "^ModuleNotFoundError: |python[\\d.]*: can't open file"},

      {kGpu, kSymptom,
       "Test (?:CUDA|HIP) failure|unhandled cuda error|NCCL WARN Cuda failure|RuntimeError: CUDA error"},
      {kNetwork, kSymptom,
       "remote process exited or there was a network error|Test NCCL failure|Test timeout"},
      {kNetwork, kSymptom,
       "NCCL WARN .*(?:Connection (?:closed|refused|reset|timed out)|No route to host|unreachable)"},
      {kNetwork, kSymptom,
       "Watchdog caught collective operation timeout|nccl(?:System|Remote|Internal)Error"},
      {kNetwork, kSymptom, "gloo.*(?:Connection (?:closed|reset) by peer|Timed out waiting)"},
      {kNetwork, kSymptom,
       "(?:ORTE|PRTE) has lost communication with|Node failure on ([\\w.-]+)|DUE TO NODE FAILURE"},
  });
}();

struct CompiledCrashRules {
  // Latin-1, so that bytes which are not UTF-8 hide nothing.
  RE2::Set set{RE2::Latin1, RE2::UNANCHORED};
  std::deque<RE2> each;

  CompiledCrashRules() {
    for (const CrashRule& rule : kCrashRules) {
      set.Add(rule.pattern, nullptr);
      each.emplace_back(rule.pattern, RE2::Latin1);
    }
    set.Compile();
  }
};

const CompiledCrashRules& compiled_crash_rules() {
  static const CompiledCrashRules rules;
  return rules;
}

}  // namespace

const CrashRule* find_crash_rule(std::string_view text) {
  const RE2::Set& set = compiled_crash_rules().set;
  std::vector<int> matched;
  if (!set.Match(text, nullptr) || !set.Match(text, &matched)) return nullptr;
  return &kCrashRules.at(static_cast<size_t>(std::ranges::min(matched)));
}

Site site_of_crash(const CrashRule& rule, std::string_view text) {
  static const RE2 nccl_prefix(R"(([A-Za-z0-9][\w.-]*):\d+:\d+ \[(\d+)\] )", RE2::Latin1);
  static const RE2 test_prefix(R"(([A-Za-z0-9][\w.-]*)(?: pid \d+)?: Test (?:\w+ failure|timeout))",
                               RE2::Latin1);
  static const RE2 adapter(R"(\b(mlx\d_(?:bond_|ib)?\d+|(?:ibp|rdmap|rocep)\d+s\w+|bnxt_re\d+|ionic_\d+))",
                           RE2::Latin1);
  Site site;
  const RE2& own = compiled_crash_rules().each.at(static_cast<size_t>(&rule - kCrashRules.data()));
  if (own.NumberOfCapturingGroups() > 0) RE2::PartialMatch(text, own, &site.host);
  std::string gpu;
  if (site.host.empty() && !RE2::PartialMatch(text, nccl_prefix, &site.host, &gpu))
    RE2::PartialMatch(text, test_prefix, &site.host);
  if (rule.failure_class == FailureClass::kNetwork) {
    RE2::PartialMatch(text, adapter, &site.device);
  } else if (rule.failure_class == FailureClass::kGpu && !gpu.empty()) {
    site.device = "gpu" + gpu;
  }
  return site;
}

}  // namespace muster
