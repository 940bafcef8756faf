#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>

#include "node/probe/doubles/hub.h"
#include "node/probe/doubles/machine.h"
#include "node/probe/gpu/nccl_api.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace muster::probe::nccl {

using namespace doubles;

MUSTER_NCCL_FUNCTIONS(MUSTER_EXPORT_FUNCTION)
MUSTER_NCCL_OPTIONAL_FUNCTIONS(MUSTER_EXPORT_FUNCTION)

struct OpaqueComm {
  Gpu& gpu;
  int rank;
  int ranks;
  Fd hub;
  double gbps = 0;
  int steps = 0;
  std::atomic<Result> error = kSuccess;
  std::atomic<int> unfinished = 0;
};

namespace {

using Buffers = std::vector<std::span<Word>>;

struct Call {
  Comm comm = nullptr;
  cuda::Stream stream = nullptr;
  Buffers inputs;
  Buffers outputs;
};

std::atomic<const char*> last_error = "";
thread_local std::optional<Call> open_group;

std::span<Word> buffer(Comm comm, const void* address, size_t count, int type) {
  require(type == kFloat, "the double moves floats");
  return {resolve(comm->gpu, address, count * sizeof(Word)), count};
}

double bus_gbps(const OpaqueComm& comm, int local_ranks) {
  const bool nvlink =
      local_ranks == comm.ranks || (setting("DOUBLE_CLIQUE", 0) != 0 && setting("NCCL_MNNVL_ENABLE", 2) != 0);
  if (nvlink) return kNvlinkGbps * comm.gpu.speed();
  return std::min(kNvlinkGbps, kRailGbps * local_ranks) *
         (has_fault("slow-rail", comm.gpu.slot) ? 0.5 : comm.gpu.speed());
}

[[noreturn]] void fail_and_hang(Comm comm, Result error, const char* text) {
  last_error = text;
  comm->error = error;
  comm->hub.close();
  hang_for_ever();
}

double run_step(Step step, const Call& call, double bus_words) {
  Comm comm = call.comm;
  if (++comm->steps == 4) {
    if (has_fault("nccl-hang", comm->gpu.slot)) hang_for_ever();
    if (has_fault("nccl-error", comm->gpu.slot))
      fail_and_hang(comm, kSystemError, "NET/IB: completion with error 12");
  }
  Part part{{.step = step, .gbps = comm->gbps}};
  for (const std::span<Word> input : call.inputs) {
    std::ranges::transform(input, part.data.emplace_back(input.size()).begin(),
                           [](Word word) { return std::bit_cast<float>(word); });
  }
  const std::optional<Part> answer = send_part(comm->hub, part) ? receive_part(comm->hub) : std::nullopt;
  if (!answer) fail_and_hang(comm, kRemoteError, "the connection was closed by a peer");
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const std::span<Word> output = call.outputs[i];
    require(answer->data.at(i).size() == output.size(), "each receive has a send of its size");
    std::ranges::transform(answer->data[i], output.begin(),
                           [](float value) { return std::bit_cast<Word>(value); });
    if (output.size() > 1024 && has_fault("nccl-corrupt", comm->gpu.slot)) output.back() ^= 1;
  }
  --comm->unfinished;
  return std::max(bus_words * sizeof(Word) / (answer->header.gbps * 1e9), 1e-9);
}

Result enqueue(Step step, const Call& call, double bus_words) {
  Queue& queue = Queue::of(call.stream);
  require(&queue.gpu == &call.comm->gpu, "a stream is of the communicator's GPU");
  if (queue.gpu.sticky_error != cuda::kSuccess) return kUnhandledCudaError;
  ++call.comm->unfinished;
  queue.push([=] { return run_step(step, call, bus_words); });
  return kSuccess;
}

/// In place, the share must be the rank's own part of the whole.
void require_apart_or_in_place(std::span<Word> share, std::span<Word> all, size_t offset) {
  const bool apart = share.data() >= all.data() + all.size() || all.data() >= share.data() + share.size();
  require(apart || share.data() == all.data() + offset, "buffers overlap only as an in-place call has it");
}

std::span<Word>& slot_in_group(Buffers Call::*side, Comm comm, cuda::Stream stream, int peer) {
  require(open_group.has_value(), "sends and receives are grouped, or they would deadlock");
  if (open_group->comm == nullptr) *open_group = {comm, stream, Buffers(comm->ranks), Buffers(comm->ranks)};
  return (*open_group.*side).at(peer);
}

}  // namespace

extern "C" {

Result ncclGetVersion(int* version) {
  *version = 22809;
  return kSuccess;
}

const char* ncclGetErrorString(Result result) {
  if (result == kUnhandledCudaError) return "unhandled cuda error";
  return result == kRemoteError ? "remote error" : "unhandled system error";
}

const char* ncclGetLastError(Comm /*comm*/) { return last_error; }

Result ncclGetUniqueId(UniqueId* id) {
  *id = {};
  start_hub().copy(id->bytes.data(), id->bytes.size() - 1);
  return kSuccess;
}

Result ncclCommInitRank(Comm* comm, int ranks, UniqueId id, int rank) {
  if (has_fault("nccl-shm", current_gpu().slot)) {
    last_error = "cannot extend /dev/shm/nccl-1 to 9637892 bytes";
    return kSystemError;
  }
  static std::atomic<int> made = 0;
  if (has_fault("nccl-hang-later", current_gpu().slot) && ++made == 2) hang_for_ever();
  *comm = new OpaqueComm{current_gpu(), rank, ranks, call_hub(id.bytes.data())};
  send_part((*comm)->hub, {{.step = Step::kJoin, .rank = rank, .ranks = ranks, .process = getpid()}});
  const std::optional<Part> welcome = receive_part((*comm)->hub);
  if (!welcome) return kRemoteError;
  (*comm)->gbps = bus_gbps(**comm, welcome->header.ranks);
  return kSuccess;
}

Result ncclCommGetAsyncError(Comm comm, Result* error) {
  *error = comm->error;
  return kSuccess;
}

Result ncclCommDestroy(Comm comm) {
  require(comm->unfinished == 0, "a communicator's work is finished before it is destroyed");
  delete comm;
  return kSuccess;
}

Result ncclAllReduce(const void* send, void* receive, size_t count, int type, int operation, Comm comm,
                     cuda::Stream stream) {
  require(operation == kSum, "the double adds");
  const Call call{comm, stream, {buffer(comm, send, count, type)}, {buffer(comm, receive, count, type)}};
  require_apart_or_in_place(call.inputs[0], call.outputs[0], 0);
  return enqueue(Step::kAllReduce, call, 2.0 * static_cast<double>(count) * (comm->ranks - 1) / comm->ranks);
}

Result ncclAllGather(const void* send, void* receive, size_t count, int type, Comm comm,
                     cuda::Stream stream) {
  const Call call{
      comm, stream, {buffer(comm, send, count, type)}, {buffer(comm, receive, count * comm->ranks, type)}};
  require_apart_or_in_place(call.inputs[0], call.outputs[0], count * comm->rank);
  return enqueue(Step::kAllGather, call, static_cast<double>(count) * (comm->ranks - 1));
}

Result ncclReduceScatter(const void* send, void* receive, size_t count, int type, int operation, Comm comm,
                         cuda::Stream stream) {
  require(operation == kSum, "the double adds");
  const Call call{
      comm, stream, {buffer(comm, send, count * comm->ranks, type)}, {buffer(comm, receive, count, type)}};
  require_apart_or_in_place(call.outputs[0], call.inputs[0], count * comm->rank);
  return enqueue(Step::kReduceScatter, call, static_cast<double>(count) * (comm->ranks - 1));
}

Result ncclGroupStart() {
  require(!open_group, "groups are not nested");
  open_group.emplace();
  return kSuccess;
}

Result ncclSend(const void* send, size_t count, int type, int peer, Comm comm, cuda::Stream stream) {
  slot_in_group(&Call::inputs, comm, stream, peer) = buffer(comm, send, count, type);
  return kSuccess;
}

Result ncclRecv(void* receive, size_t count, int type, int peer, Comm comm, cuda::Stream stream) {
  slot_in_group(&Call::outputs, comm, stream, peer) = buffer(comm, receive, count, type);
  return kSuccess;
}

Result ncclGroupEnd() {
  require(open_group.has_value(), "a group is open");
  const Call call = *std::exchange(open_group, std::nullopt);
  size_t words = 0;
  for (int peer = 0; peer < call.comm->ranks; ++peer)
    words += peer == call.comm->rank ? 0 : call.inputs[peer].size();
  return enqueue(Step::kSendAndReceive, call, static_cast<double>(words));
}

}  // extern "C"
}  // namespace muster::probe::nccl
// NOLINTEND(readability-identifier-naming)
