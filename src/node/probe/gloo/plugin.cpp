#include "node/probe/gloo/plugin.h"

#include <gloo/allreduce.h>
#include <gloo/barrier.h>
#include <gloo/context.h>
#include <gloo/transport/context.h>
#include <gloo/transport/tcp/device.h>
#include <sched.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "node/probe/collective.h"

using muster::probe::Collective;

/// Gloo's socket thread spins while the calling thread holds a connection's lock. If it could preempt the
/// holder on waking, that would last a whole time slice. So it inherits a policy that forbids that.
inline std::shared_ptr<gloo::transport::Device> start_transport(const gloo::transport::tcp::attr& where) {
  const sched_param priority{};
  const bool ordinary = sched_getscheduler(0) == SCHED_OTHER;
  if (ordinary) sched_setscheduler(0, SCHED_BATCH, &priority);
  auto device = gloo::transport::tcp::CreateDevice(where);
  if (ordinary) sched_setscheduler(0, SCHED_OTHER, &priority);
  return device;
}

/// Gloo's own rendezvous connects all pairs and sends every address to everyone. This one makes only the
/// pairs that it is asked for.
class SparseContext : public gloo::Context {
 public:
  SparseContext(int own_rank, int ranks, const gloo::transport::tcp::attr& where,
                std::chrono::milliseconds timeout)
      : gloo::Context(own_rank, ranks) {
    setTimeout(timeout);
    device_ = start_transport(where);
    transportContext_ = device_->createContext(own_rank, ranks);
    transportContext_->setTimeout(timeout);
  }

  std::vector<char> listen(int peer) { return transportContext_->createPair(peer)->address().bytes(); }
};

namespace {

void add(void* sum, const void* a, const void* b, size_t count) {
  for (size_t i = 0; i < count; ++i)
    static_cast<float*>(sum)[i] = static_cast<const float*>(a)[i] + static_cast<const float*>(b)[i];
}

template <class Action>
const char* attempt(const Action& action) {
  thread_local std::string message;
  try {
    action();
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

}  // namespace

struct MusterGlooGroup {
  std::shared_ptr<SparseContext> context;
  std::vector<char> address;
  std::vector<float> scratch;
  /// Takes what arrives for a buffer that is still being sent.
  std::vector<float> landing;

  int ahead(int steps) const {
    return ((context->rank + steps) % context->size + context->size) % context->size;
  }

  void all_reduce(float* send, float* receive, size_t count) const {
    gloo::AllreduceOptions options(context);
    if (send != receive) options.setInput(send, count);
    options.setOutput(receive, count);
    options.setReduceFunction(add);
    gloo::allreduce(options);
  }

  /// Sends to the rank `steps` ahead, and receives from the one as far behind.
  void shift(float* send, float* receive, size_t count, int steps) {
    constexpr uint64_t kSlot = uint64_t{0x7F} << 56;
    const size_t bytes = count * sizeof(float);
    if (ahead(steps) == context->rank) {
      std::memmove(receive, send, bytes);
      return;
    }
    const bool in_place = send == receive && count > 0;
    if (in_place) landing.resize(std::max(landing.size(), count));
    const auto outgoing = context->createUnboundBuffer(send, bytes);
    const auto incoming = context->createUnboundBuffer(in_place ? landing.data() : receive, bytes);
    // In this order, or "ready to receive" would queue behind the data, and the two ways take turns.
    incoming->recv(ahead(-steps), kSlot);
    outgoing->send(ahead(steps), kSlot);
    incoming->waitRecv();
    outgoing->waitSend();
    if (in_place) std::memcpy(receive, landing.data(), bytes);
  }

  /// Gloo's own sends before it receives, which leaves a pair of nodes well below a slow link's rate.
  void all_gather(float* send, float* receive, size_t count) {
    if (send != receive + ahead(0) * count) shift(send, receive + ahead(0) * count, count, 0);
    for (int step = 1; step < context->size; ++step)
      shift(receive + ahead(1 - step) * count, receive + ahead(-step) * count, count, 1);
  }

  /// Each rank has one partner at a time, so no link is asked for more than it carries.
  void alltoall(float* send, float* receive, size_t count) {
    for (int steps = 0; steps < context->size; ++steps)
      shift(send + ahead(steps) * count, receive + ahead(-steps) * count, count, steps);
  }

  /// Gloo has this only in place and for fixed buffers. Each share goes once round the ring.
  void reduce_scatter(float* send, float* receive, size_t count) {
    if (context->size == 1) return shift(send, receive, count, 0);
    scratch.resize(std::max(scratch.size(), 2 * count));
    float* const arrived = scratch.data();
    float* partial = send + ahead(-1) * count;
    for (int step = 2; step <= context->size; ++step) {
      shift(partial, arrived, count, 1);
      partial = step == context->size ? receive : arrived + count;
      add(partial, arrived, send + ahead(-step) * count, count);
    }
  }

  void run(Collective collective, float* send, float* receive, size_t count) {
    if (collective == Collective::kAllReduce) all_reduce(send, receive, count);
    if (collective == Collective::kAllGather) all_gather(send, receive, count);
    if (collective == Collective::kReduceScatter) reduce_scatter(send, receive, count);
    if (collective == Collective::kAlltoall) alltoall(send, receive, count);
    if (collective == Collective::kSendrecv) shift(send, receive, count, 1);
  }
};

namespace {

const char* create_group(MusterGlooGroup** group, int rank, int ranks, const char* interface,
                         const char* address, int64_t timeout_ms) {
  return attempt([&] {
    gloo::transport::tcp::attr where;
    where.iface = interface;
    where.hostname = address;
    *group = new MusterGlooGroup{
        std::make_shared<SparseContext>(rank, ranks, where, std::chrono::milliseconds(timeout_ms))};
  });
}

const char* listen_for(MusterGlooGroup* group, int peer, const char** address, size_t* size) {
  return attempt([&] {
    group->address = group->context->listen(peer);
    *address = group->address.data();
    *size = group->address.size();
  });
}

const char* connect_to(MusterGlooGroup* group, int peer, const char* address, size_t size) {
  return attempt([&] { group->context->getPair(peer)->connect({address, address + size}); });
}

const char* run_collective(MusterGlooGroup* group, int collective, const void* send, void* receive,
                           size_t count) {
  return attempt([&] {
    group->run(static_cast<Collective>(collective), static_cast<float*>(const_cast<void*>(send)),
               static_cast<float*>(receive), count);
  });
}

const char* run_barrier(MusterGlooGroup* group) {
  return attempt([&] {
    gloo::BarrierOptions options(group->context);
    gloo::barrier(options);
  });
}

}  // namespace

const MusterGloo* muster_gloo_1() {
  static constexpr MusterGloo kFunctions = {create_group, listen_for, connect_to, run_collective,
                                            run_barrier};
  return &kFunctions;
}
