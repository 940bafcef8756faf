#include "probe/collective_bench.h"

#include <fmt/core.h>

#include "probe/drills.h"

namespace muster::probe {

CollectiveBench::CollectiveBench(Rank& rank, Device& device, Collective collective, const Route& route)
    : rank_(rank), device_(device), collective_(collective), label_(route.label) {
  const Options& options = rank.node().options;
  const uint64_t room = device.usable_bytes() / 2 / (options.on_gpu ? 1 : rank.nodes_on_host());
  max_bytes_ =
      rank.combine(std::min(options.max_bytes, room), [](uint64_t a, uint64_t b) { return std::min(a, b); });
  if (max_bytes_ < options.max_bytes && rank.leads()) print_reduced_size(max_bytes_);
  const Shape largest = shape(max_bytes_);
  if (largest.count == 0) {
    throw Failure(Cause::kSetup, fmt::format("{} bytes are too few for {} to send anything; raise -e",
                                             max_bytes_, count_of(rank.size(), "rank")));
  }
  send_ = device.allocate(largest.send_words);
  receive_ = device.allocate(largest.bytes() / sizeof(Word));
  communicator_ = device.connect(rank, route);
  // No collective starts while a rank is still setting up. NCCL connects within the first.
  rank.meet();
  communicator_->barrier();
  device.wait();
}

void CollectiveBench::load(const Shape& shape, Word* input, uint64_t seed) {
  device_.fill(input, shape.send_words, shape.input(seed));
  if (rank_.node().place.drills.corrupt && rank_.local() == 0) flip_bit(device_, input);
}

uint64_t CollectiveBench::verify(const Shape& shape, const Word* output, uint64_t seed) {
  for (size_t block = 0; block < shape.output_blocks(); ++block) {
    device_.check(output + block * shape.count, shape.count, shape.output(seed, block));
  }
  const uint64_t wrong = device_.take_wrong();
  if (wrong > 0) {
    rank_.node().report(
        Failure(Cause::kWrong,
                fmt::format("rank {} received {} of {} at {} bytes", rank_.index(),
                            count_of(wrong, "wrong value"), shape.receive_words, shape.bytes()),
                label_));
  }
  return wrong;
}

void CollectiveBench::warm_up(const Shape& shape) {
  const int warmups = rank_.node().options.warmups;
  if (shape.count == 0 || warmups == 0) return;
  device_.fill(send_, shape.send_words, shape.input(rank_.next_seed()));
  for (int i = 0; i < warmups; ++i) communicator_->run(collective_, send_, receive_, shape.count);
  device_.wait();
}

Measurement CollectiveBench::measure(const Shape& shape, bool in_place) {
  if (shape.count == 0) return {};
  const Node& node = rank_.node();
  Word* const input = in_place ? receive_ + shape.send_offset : send_;
  Word* const output = in_place ? receive_ + shape.receive_offset : receive_;
  const auto run = [&] { communicator_->run(collective_, input, output, shape.count); };

  // New data each time, so that nothing that is left in a buffer or on the way can pass for the result.
  const uint64_t seed = rank_.next_seed();
  if (!in_place) load(shape, input, seed);
  communicator_->barrier();
  const double seconds = time_work(device_, node.place.drills, [&] {
    for (int i = 0; i < node.options.iterations; ++i) run();
  });
  Measurement result{.seconds = seconds / node.options.iterations};

  if (in_place && !defined_in_place(collective_)) return result;
  if (in_place) {
    // The timed runs have each consumed the result of the one before.
    load(shape, input, seed);
    run();
  }
  result.wrong = verify(shape, output, seed);
  return result;
}

void CollectiveBench::close() {
  rank_.meet();
  communicator_->close();
}

void print_reduced_size(uint64_t bytes) {
  print_line(fmt::format("# Reducing maxBytes to {} due to memory limitation", bytes));
}

}  // namespace muster::probe
