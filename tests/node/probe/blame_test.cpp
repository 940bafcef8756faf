#include "node/probe/gpu/blame.h"

#include <gmock/gmock.h>

namespace muster::probe {
namespace {

TEST(Blame, AKernelFaultIsOursOnlyWithoutPeers) {
  for (const cuda::Result fault :
       {cuda::kLaunchFailed, cuda::kNvlinkUncorrectable, cuda::kContained, cuda::kUnknown}) {
    EXPECT_EQ(blame_cuda(fault, GpuStage::kAlone), Cause::kDevice);
    EXPECT_EQ(blame_cuda(fault, GpuStage::kWithPeers), Cause::kPeer);
  }
  EXPECT_EQ(blame_cuda(cuda::kEccUncorrectable, GpuStage::kWithPeers), Cause::kDevice);
}

TEST(Blame, SoftwareIsNeverHardware) {
  // A stub library, PTX too new, no fabric manager, mismatched driver, and a code of the future.
  for (const cuda::Result result : {34, 222, 802, 803, 12345}) {
    for (const GpuStage stage : {GpuStage::kOpening, GpuStage::kAlone, GpuStage::kWithPeers}) {
      EXPECT_EQ(blame_cuda(result, stage), Cause::kSetup);
    }
  }
  EXPECT_EQ(blame_cuda(cuda::kUnknown, GpuStage::kOpening), Cause::kSetup);
  EXPECT_EQ(blame_cuda(cuda::kOutOfMemory, GpuStage::kAlone), Cause::kSetup);
}

TEST(Blame, NcclIsTheNetworkUnlessItSaysOtherwise) {
  EXPECT_EQ(blame_nccl(nccl::kSystemError, "connect to 10.0.0.2 failed: No route to host", true),
            Cause::kPeer);
  EXPECT_EQ(blame_nccl(nccl::kSystemError, "ibv_reg_mr failed: Cannot allocate memory", true), Cause::kSetup);
  EXPECT_EQ(blame_nccl(nccl::kInvalidUsage, "", false), Cause::kSetup);
  EXPECT_EQ(blame_nccl(nccl::kUnhandledCudaError, "", true), Cause::kSetup);
  EXPECT_EQ(blame_nccl(nccl::kUnhandledCudaError, "", false), Cause::kPeer);
  EXPECT_EQ(blame_nccl(nccl::kRemoteError, "", true), Cause::kPeer);
}

}  // namespace
}  // namespace muster::probe
