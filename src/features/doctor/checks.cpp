#include "features/doctor/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "model/scheduling/backends.h"

namespace muster::doctor {
namespace {

using enum CheckStatus;

constexpr int64_t kGibibyte = int64_t{1} << 30;

struct Judgement {
  CheckStatus status;
  std::string message;
  std::string mend;
};

/// One node's facts, and what is usual among the nodes that have that fact.
struct Patient {
  const Facts& facts;
  const Facts& usual;
  const std::string& backend;

  std::string text(const std::string& name) const { return facts.contains(name) ? facts.at(name) : ""; }
  int64_t number(const std::string& name) const { return parse_int(text(name)).value_or(0); }
  bool has_gpus() const { return number("gpus") > 0; }
  bool has_rdma() const { return facts.contains("rdmaPorts"); }
  bool is_unusual(const std::string& name) const {
    return facts.contains(name) && facts.at(name) != usual.at(name);
  }
  std::string advice(const std::map<std::string, std::string>& by_backend) const {
    return by_backend.at(by_backend.contains(backend) ? backend : "");
  }
};

std::string rounded_size(int64_t bytes) {
  return bytes >= 1 << 20 ? fmt::format("{} MiB", bytes >> 20) : fmt::format("{} KiB", bytes >> 10);
}

Judgement check_driver(const Patient& node) {
  if (!node.facts.contains("driver")) {
    if (node.number("pciGpus") == 0 && node.text("kernelModule") == "none")
      return {kNotNeeded, "no NVIDIA GPU"};
    const std::string problem = "the driver does not answer: " + node.text("driverProblem");
    if (node.text("kernelModule") == "none")
      return {kProblem, problem, "Install the NVIDIA driver, and load it with modprobe nvidia."};
    return {
        kProblem, problem,
        node.advice(
            {{"kubernetes", "Have the NVIDIA container runtime and device plugin give pods the GPUs."},
             {"", "Install the libraries that match the loaded kernel module; after an upgrade, reboot."}})};
  }
  if (node.number("lostGpus") > 0) {
    return {kProblem, "the driver has lost " + count_of(node.number("lostGpus"), "GPU"),
            "Look for Xid 79 in dmesg, and power-cycle the node."};
  }
  if (!node.has_gpus()) {
    return {
        kProblem, "the driver shows a job no GPU",
        node.advice({{"slurm", "Declare the GPUs in gres.conf and in the node's Gres=."},
                     {"", "Check that this user may open /dev/nvidia*, and that nvidia-smi lists them."}})};
  }
  if (node.facts.contains("cudaProblem")) {
    return {kProblem, "CUDA does not start: " + node.text("cudaProblem"),
            "With NVSwitches, start nvidia-fabricmanager of the driver's version; load nvidia-uvm; after an "
            "upgrade, reboot."};
  }
  if (node.is_unusual("driver")) {
    return {kWarning,
            fmt::format("driver {}, and most nodes have {}", node.text("driver"), node.usual.at("driver")),
            "Install one driver version on all nodes."};
  }
  return {kOk, fmt::format("driver {}, {}", node.text("driver"), count_of(node.number("gpus"), "GPU"))};
}

Judgement check_gres(const Patient& node) {
  const int64_t promised = node.number(kPromisedGpus);
  const std::string found =
      fmt::format("Slurm gives a job {}, and it finds {}", count_of(promised, "GPU"), node.number("gpus"));
  if (node.number("gpus") < promised) {
    return {kProblem, found,
            "Compare nvidia-smi -L with the node's Gres= and gres.conf; AutoDetect=nvml has Slurm check them "
            "itself."};
  }
  return {promised == 0 ? kNotNeeded : kOk, found};
}

Judgement check_nccl(const Patient& node) {
  if (!node.has_gpus()) return {kNotNeeded, "no GPU to use it"};
  if (!node.facts.contains("nccl")) {
    return {kProblem, node.text("ncclProblem"),
            node.advice({{"kubernetes", "Use an image that holds libnccl.so.2."},
                         {"",
                          "Install libnccl2, or add the folder of libnccl.so.2 to /etc/ld.so.conf.d and run "
                          "ldconfig."}})};
  }
  if (node.is_unusual("nccl")) {
    return {kProblem,
            fmt::format("NCCL {}, and most nodes have {}", node.text("nccl"), node.usual.at("nccl")),
            "Install one NCCL version on all nodes: ranks of different versions may fail to connect."};
  }
  return {kOk, "NCCL " + node.text("nccl")};
}

Judgement check_memlock(const Patient& node) {
  if (node.text("memlock") == "unlimited") return {kOk, "unlimited"};
  const std::string limit = fmt::format("a job may lock only {}", rounded_size(node.number("memlock")));
  if (!node.has_rdma()) return {kNotNeeded, "no RDMA device needs it; " + limit};
  return {
      node.number("memlock") < kGibibyte ? kProblem : kWarning, limit + ", and RDMA locks all that it sends",
      node.advice(
          {{"slurm",
            "Set LimitMEMLOCK=infinity for slurmd's service, and PropagateResourceLimitsExcept=MEMLOCK in "
            "slurm.conf, so that jobs do not inherit the login node's limit."},
           {"kubernetes",
            "Set LimitMEMLOCK=infinity for the container runtime's service, or give pods the IPC_LOCK "
            "capability."},
           {"",
            "Add '* - memlock unlimited' to /etc/security/limits.conf, with UsePAM yes for sshd, and log in "
            "again."}})};
}

Judgement check_shm(const Patient& node) {
  const bool usable = node.facts.contains("shmFree");
  if (node.text("shmFree") == "unlimited" || node.number("shmFree") >= kGibibyte)
    return {kOk, "at least 1 GiB is free"};
  const std::string state = usable ? fmt::format("only {} is free", rounded_size(node.number("shmFree")))
                                   : "it is missing or read-only";
  if (!node.has_gpus()) return {kNotNeeded, "no GPU needs it; " + state};
  return {kProblem, state + ", and NCCL's ranks share memory through it",
          node.advice({{"kubernetes", "Mount an emptyDir with medium: Memory at /dev/shm."},
                       {"",
                        "Remove what old jobs left in it, or enlarge it: mount -o remount,size=50% /dev/shm; "
                        "for Docker, --shm-size=1g."}})};
}

Judgement check_rdma(const Patient& node) {
  if (!node.has_rdma()) {
    if (!node.has_gpus()) return {kNotNeeded, "no RDMA device, and no GPU"};
    const bool others_have = node.usual.contains("rdmaPorts");
    return {others_have ? kProblem : kWarning,
            fmt::format("no RDMA device{}, so NCCL uses TCP over the network",
                        others_have ? ", unlike other nodes" : ""),
            "If the node has InfiniBand, RoCE or EFA, load its driver (mlx5_ib or efa) and ib_uverbs."};
  }
  if (node.number("rdmaActive") == 0) {
    return {kProblem, "no port is active: " + node.text("rdmaInactive"),
            "For DOWN, check the cables and the switch; INIT means that no subnet manager runs."};
  }
  if (node.number("rdmaDevices") == 0) {
    return {
        kProblem, "a job can open none of /dev/infiniband/uverbs*",
        node.advice(
            {{"kubernetes", "Install an RDMA device plugin, so that pods can request the devices."},
             {"", "Load ib_uverbs, and make the devices writable for all, as rdma-core's udev rules do."}})};
  }
  if (node.facts.contains("verbsProblem"))
    return {kProblem, node.text("verbsProblem"), "Install rdma-core (libibverbs1 and ibverbs-providers)."};
  // Many nodes have a port that is never cabled, so only fewer than usual is a sign.
  if (node.number("rdmaActive") < parse_int(node.usual.at("rdmaActive"))) {
    const std::string inactive = node.text("rdmaInactive");
    return {kProblem,
            fmt::format("{} active, and most nodes have {}{}", count_of(node.number("rdmaActive"), "port"),
                        node.usual.at("rdmaActive"), inactive.empty() ? "" : ": " + inactive),
            "Check the missing ports with ibstat, then their cables."};
  }
  if (node.has_gpus() && node.text("peerMemory") == "0" && node.text("kernelModule") == "proprietary") {
    return {kWarning,
            "without nvidia-peermem or the open kernel module, GPU data takes a detour through the host",
            "Run modprobe nvidia-peermem, and list it in /etc/modules-load.d."};
  }
  return {kOk, count_of(node.number("rdmaActive"), "port") + " active"};
}

Judgement check_imex(const Patient& node) {
  if (!node.facts.contains("clique")) return {kNotNeeded, "no multi-node NVLink"};
  if (node.number("imexChannels") == 0) {
    return {
        kProblem,
        "a job can open no IMEX channel, so GPUs of different nodes cannot share memory over NVLink",
        node.advice(
            {{"slurm", "Set SwitchType=switch/nvidia_imex in slurm.conf, which gives each job a channel."},
             {"kubernetes", "Install NVIDIA's DRA driver, and have pods claim a ComputeDomain's channel."},
             {"", "Load the nvidia module with NVreg_CreateImexChannel0=1, which makes channel 0."}})};
  }
  // A pod does not see the node's processes.
  if (node.text("imexDaemon") == "0" && !backend_traits(node.backend).on_kubernetes()) {
    return {kWarning, "no nvidia-imex process is visible",
            "List the domain's nodes in /etc/nvidia-imex/nodes_config.cfg, start nvidia-imex, and see "
            "nvidia-imex-ctl -N."};
  }
  return {kOk, "a channel can be opened"};
}

/// Adds rdmaPorts, rdmaActive and rdmaInactive, if there is a port.
Facts with_port_counts(Facts facts) {
  constexpr std::string_view kLead = "rdmaPort.";
  int ports = 0;
  Strings inactive;
  for (const auto& [name, state] : facts) {
    if (!name.starts_with(kLead)) continue;
    ++ports;
    if (state != "ACTIVE") inactive.push_back(fmt::format("{} is {}", name.substr(kLead.size()), state));
  }
  if (ports == 0) return facts;
  facts["rdmaPorts"] = std::to_string(ports);
  facts["rdmaActive"] = std::to_string(ports - std::ssize(inactive));
  facts["rdmaInactive"] = join(inactive, ", ");
  return facts;
}

/// The commonest value of each fact; of two, the later in natural order, which is the newer or the larger.
Facts usual_among(const std::vector<const Facts*>& nodes) {
  std::map<std::string, std::map<std::string, int>> counts;
  for (const Facts* facts : nodes) {
    for (const auto& [name, value] : *facts) ++counts[name][value];
  }
  Facts usual;
  for (const auto& [name, values] : counts) {
    usual[name] = std::ranges::max_element(values, [](const auto& a, const auto& b) {
                    return a.second != b.second ? a.second < b.second : natural_less(a.first, b.first);
                  })->first;
  }
  return usual;
}

}  // namespace

std::vector<Remark> check_nodes(const std::map<std::string, Facts>& nodes, const std::string& backend) {
  // Nodes of another GPU model may well have other NICs and drivers.
  std::map<std::string, Facts> counted;
  std::map<std::string, std::vector<const Facts*>> by_model;
  for (const auto& [name, facts] : nodes) {
    Facts& own = counted[name] = with_port_counts(facts);
    by_model[own["gpuModel"]].push_back(&own);
  }
  std::map<std::string, Facts> usual;
  for (const auto& [model, alike] : by_model) usual[model] = usual_among(alike);

  std::vector<Remark> remarks;
  for (const auto& [check, judge] : {std::pair("driver", &check_driver),
                                     {"gres", &check_gres},
                                     {"nccl", &check_nccl},
                                     {"memlock", &check_memlock},
                                     {"shm", &check_shm},
                                     {"rdma", &check_rdma},
                                     {"imex", &check_imex}}) {
    std::map<std::tuple<CheckStatus, std::string, std::string>, Strings, std::greater<>> alike;
    for (const auto& [name, facts] : counted) {
      if (judge == &check_gres && !facts.contains(kPromisedGpus)) continue;
      const Judgement judged = judge({facts, usual.at(facts.at("gpuModel")), backend});
      alike[{judged.status, judged.message, judged.mend}].push_back(name);
    }
    for (auto& [judged, names] : alike) {
      std::ranges::sort(names, natural_less);
      remarks.push_back(
          {check, std::get<0>(judged), std::get<1>(judged), std::get<2>(judged), std::move(names)});
    }
  }
  return remarks;
}

Remark check_slurm_mpi(const Strings& plugins) {
  const std::string offered = "srun offers " + (plugins.empty() ? "no MPI plugin" : join(plugins, ", "));
  if (std::ranges::any_of(plugins, [](const std::string& name) { return name.starts_with("pmix"); }))
    return {"slurm-mpi", kOk, offered};
  return {
      "slurm-mpi", contains(plugins, "pmi2") ? kWarning : kProblem,
      offered + ", but not pmix, which Open MPI, and so nccl-tests, needs",
      "Install PMIx and Slurm's mpi_pmix plugin (configure --with-pmix). muster's own probe needs no MPI."};
}

}  // namespace muster::doctor
