#include <fmt/core.h>

#include <set>

#include "node/probe/gpu/gpu_device.h"
#include "node/probe/team.h"

namespace muster::probe {
namespace {

class NcclCommunicator : public Communicator {
 public:
  NcclCommunicator(GpuQueue& queue, Word* scratch, Rank& rank, const ConnectOptions& route)
      : queue_(queue),
        nccl_(*queue.gpu.libraries.nccl),
        scratch_(scratch),
        rank_(rank.index()),
        ranks_(rank.size()),
        label_(route.label) {
    const auto id =
        unpack<nccl::UniqueId>(rank.exchange({}, [&](const Strings&) { return Strings{make_id()}; }));
    queue.gpu.join_collectives(label_);
    use("starting NCCL", [&] { return nccl_.init_rank(&comm_, ranks_, id, rank_); });
    queue.while_waiting = [this] {
      nccl::Result state = nccl::kSuccess;
      use("asking NCCL for errors", [&] { return nccl_.async_error(comm_, &state); });
      if (state != nccl::kInProgress) check(state, "NCCL");
    };
  }

  void run(Collective collective, const Word* send, Word* receive, size_t count) override {
    connecting_ = sizes_run_.emplace(collective, count).second;
    use("NCCL", [&] { return enqueue(collective, send, receive, count); });
    connecting_ = false;
    const bool whole = collective == Collective::kAllReduce || collective == Collective::kSendrecv;
    queue_.note_work(count * sizeof(Word) * (whole ? 1 : ranks_));
  }

  void barrier() override { run(Collective::kAllReduce, scratch_, scratch_, 1); }

  void close() override {
    queue_.while_waiting = nullptr;
    use("ending NCCL", [&] { return nccl_.destroy(comm_); });
  }

 private:
  std::string make_id() {
    nccl::UniqueId id{};
    const nccl::Result result = queue_.gpu.call([&] { return nccl_.unique_id(&id); }, queue_.gpu.slow_start);
    if (result != nccl::kSuccess) throw Failure(Cause::kSetup, "starting NCCL: " + nccl_.describe(result));
    return pack(id);
  }

  nccl::Result enqueue(Collective collective, const Word* send, Word* receive, size_t count) {
    const cuda::Stream stream = queue_.stream;
    if (collective == Collective::kAllReduce)
      return nccl_.all_reduce(send, receive, count, nccl::kFloat, nccl::kSum, comm_, stream);
    if (collective == Collective::kAllGather)
      return nccl_.all_gather(send, receive, count, nccl::kFloat, comm_, stream);
    if (collective == Collective::kReduceScatter)
      return nccl_.reduce_scatter(send, receive, count, nccl::kFloat, nccl::kSum, comm_, stream);

    nccl::Result result = nccl_.group_start();
    const auto swap = [&](int to, int from, size_t offset) {
      if (result == nccl::kSuccess)
        result = nccl_.send(send + offset, count, nccl::kFloat, to, comm_, stream);
      if (result == nccl::kSuccess)
        result = nccl_.receive(receive + offset, count, nccl::kFloat, from, comm_, stream);
    };
    if (collective == Collective::kSendrecv) {
      swap((rank_ + 1) % ranks_, (rank_ + ranks_ - 1) % ranks_, 0);
    } else {
      for (int peer = 0; peer < ranks_; ++peer) swap(peer, peer, peer * count);
    }
    return result == nccl::kSuccess ? nccl_.group_end() : result;
  }

  template <class Function>
  void use(std::string_view what, const Function& function) {
    check(queue_.gpu.call(function), what);
  }

  void check(nccl::Result result, std::string_view what) {
    if (result == nccl::kSuccess) return;
    const std::string text = nccl_.describe(result);
    queue_.check_health();
    throw Failure(blame_nccl(result, text, connecting_), fmt::format("{}: {}", what, text), label_);
  }

  GpuQueue& queue_;
  const nccl::Api& nccl_;
  Word* scratch_;
  int rank_;
  int ranks_;
  std::string label_;
  nccl::Comm comm_ = nullptr;
  /// NCCL connects each algorithm at its first use, and chooses one by the size.
  bool connecting_ = true;
  std::set<std::pair<Collective, size_t>> sizes_run_;
};

}  // namespace

std::unique_ptr<Communicator> connect_nccl(GpuQueue& queue, Word* scratch, Rank& rank,
                                           const ConnectOptions& route) {
  return std::make_unique<NcclCommunicator>(queue, scratch, rank, route);
}

}  // namespace muster::probe
