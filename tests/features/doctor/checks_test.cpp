#include "features/doctor/checks.h"

#include <gmock/gmock.h>

#include "base/hostlist.h"
#include "node/probe/setup.h"
#include "support/temp_dir.h"

namespace muster::doctor {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Facts sound = {{"driver", "570.86"},
                     {"gpus", "4"},
                     {"gpuModel", "NVIDIA GB200"},
                     {"pciGpus", "4"},
                     {"kernelModule", "open"},
                     {"peerMemory", "0"},
                     {"nccl", "2.27.3"},
                     {"memlock", "unlimited"},
                     {"shmFree", "500000000000"},
                     {"rdmaPort.mlx5_0:1", "ACTIVE"},
                     {"rdmaPort.mlx5_1:1", "ACTIVE"},
                     {"rdmaPort.mlx5_2:1", "DOWN"},
                     {"rdmaDevices", "3"},
                     {"clique", "u.1"},
                     {"imexChannels", "1"},
                     {"imexDaemon", "1"}};

/// What is said against three nodes, of which n3 differs by `changes`. An empty value removes a fact.
Strings complaints(const Facts& changes, const std::string& backend = "ssh") {
  Facts odd = sound;
  for (const auto& [name, value] : changes) odd[name] = value;
  std::erase_if(odd, [](const auto& fact) { return fact.second.empty(); });
  Strings lines;
  for (const Remark& remark : check_nodes({{"n1", sound}, {"n2", sound}, {"n3", odd}}, backend)) {
    if (remark.status < CheckStatus::kWarning) continue;
    EXPECT_NE(remark.mend, "");
    lines.push_back(join({std::string(name_of(remark.status)), remark.check, compress_hostlist(remark.nodes),
                          remark.message, remark.mend},
                         " "));
  }
  return lines;
}

TEST(Doctor, EachFaultIsNamedOnItsNodeAndNothingElse) {
  EXPECT_THAT(complaints({}), IsEmpty());
  for (const auto& [changes, said] : std::vector<std::pair<Facts, std::string>>{
           {{{"memlock", "65536"}}, "problem memlock n3 a job may lock only 64 KiB"},
           {{{"shmFree", "67108864"}}, "problem shm n3 only 64 MiB is free"},
           {{{"shmFree", ""}}, "problem shm n3 it is missing or read-only"},
           {{{"rdmaPort.mlx5_1:1", "INIT"}},
            "problem rdma n3 1 port active, and most nodes have 2: mlx5_1:1 is INIT"},
           {{{"rdmaPort.mlx5_0:1", "DOWN"}, {"rdmaPort.mlx5_1:1", "DOWN"}},
            "problem rdma n3 no port is active"},
           {{{"rdmaPort.mlx5_0:1", ""}, {"rdmaPort.mlx5_1:1", ""}, {"rdmaPort.mlx5_2:1", ""}},
            "problem rdma n3 no RDMA device"},
           {{{"rdmaDevices", "0"}}, "problem rdma n3 a job can open none"},
           {{{"verbsProblem", "cannot load"}}, "problem rdma n3 cannot load"},
           {{{"kernelModule", "proprietary"}}, "warning rdma n3 without nvidia-peermem"},
           {{{"imexChannels", "0"}}, "problem imex n3 a job can open no IMEX channel"},
           {{{"imexDaemon", "0"}}, "warning imex n3 no nvidia-imex process"},
           {{{"nccl", ""}, {"ncclProblem", "cannot load NCCL"}}, "problem nccl n3 cannot load NCCL"},
           {{{"nccl", "2.28.9"}}, "problem nccl n3 NCCL 2.28.9, and most nodes have 2.27.3"},
           {{{"driver", "565.1"}}, "warning driver n3 driver 565.1, and most nodes have 570.86"},
           {{{"cudaProblem", "system not yet initialized"}}, "problem driver n3 CUDA does not start"},
           {{{"lostGpus", "1"}}, "problem driver n3 the driver has lost 1 GPU"},
           {{{"driver", ""}, {"gpus", ""}, {"kernelModule", "none"}},
            "problem driver n3 the driver does not answer"}}) {
    EXPECT_THAT(complaints(changes), ElementsAre(HasSubstr(said)));
  }
}

TEST(Doctor, WhatANodeHasNoUseForIsNoFault) {
  EXPECT_THAT(complaints({{"clique", ""}, {"imexChannels", "0"}}), IsEmpty());
  EXPECT_THAT(complaints({{"gpuModel", "NVIDIA H100"}, {"rdmaPort.mlx5_1:1", ""}, {"driver", "535.1"}}),
              IsEmpty());
  for (const Remark& remark :
       check_nodes({{"cpu1", {{"memlock", "65536"}, {"pciGpus", "0"}, {"kernelModule", "none"}}}}, "ssh"))
    EXPECT_EQ(remark.status, CheckStatus::kNotNeeded) << remark.check;
}

TEST(Doctor, TheAdviceSuitsTheBackend) {
  EXPECT_THAT(complaints({{"memlock", "1"}}, "slurm"),
              ElementsAre(HasSubstr("PropagateResourceLimitsExcept=MEMLOCK")));
  EXPECT_THAT(complaints({{"memlock", "1"}}, "ssh"), ElementsAre(HasSubstr("limits.conf")));
  EXPECT_THAT(complaints({{"shmFree", "1"}}, "kubernetes"), ElementsAre(HasSubstr("emptyDir")));
  EXPECT_EQ(check_slurm_mpi({"none", "pmix_v4"}).status, CheckStatus::kOk);
  EXPECT_EQ(check_slurm_mpi({"none", "pmi2"}).status, CheckStatus::kWarning);
  EXPECT_EQ(check_slurm_mpi({"none"}).status, CheckStatus::kProblem);
}

TEST(Doctor, TheProbeReadsAHostsFiles) {
  const test::TempDir root;
  probe::SetupFacts bare;
  probe::add_system_facts(root.path(), bare);
  EXPECT_FALSE(bare.contains("shmFree"));
  for (const char* count : {"rdmaDevices", "pciGpus", "imexChannels", "imexDaemon", "peerMemory"})
    EXPECT_EQ(bare[count], "0") << count;

  for (const auto& [path, content] :
       Facts{{"sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n"},
             {"sys/class/infiniband/mlx5_1/ports/1/state", "1: DOWN\n"},
             {"sys/bus/pci/devices/gpu/vendor", "0x10de\n"},
             {"sys/bus/pci/devices/gpu/class", "0x030200\n"},
             {"sys/bus/pci/devices/nvswitch/vendor", "0x10de\n"},
             {"sys/bus/pci/devices/nvswitch/class", "0x068000\n"},
             {"sys/module/nvidia_peermem/refcnt", "0"},
             {"dev/infiniband/uverbs0", ""},
             {"dev/infiniband/umad0", ""},
             {"dev/nvidia-caps-imex-channels/channel0", ""},
             {"dev/shm/old", ""},
             {"proc/77/comm", "nvidia-imex\n"},
             {"proc/self/status", "CapEff:\t0000000000004000\n"},
             {"proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module for aarch64"}}) {
    root.write(path, content);
  }
  probe::SetupFacts facts;
  probe::add_system_facts(root.path(), facts);
  EXPECT_EQ(facts.erase("shmFree"), 1);
  EXPECT_EQ(facts, (Facts{{"rdmaPort.mlx5_0:1", "ACTIVE"},
                          {"rdmaPort.mlx5_1:1", "DOWN"},
                          {"rdmaDevices", "1"},
                          {"pciGpus", "1"},
                          {"peerMemory", "1"},
                          {"imexChannels", "1"},
                          {"imexDaemon", "1"},
                          {"memlock", "unlimited"},
                          {"kernelModule", "open"}}));
}

}  // namespace
}  // namespace muster::doctor
