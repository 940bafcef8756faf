#include "node/probe/collective_bench.h"

#include <fmt/core.h>

#include "node/probe/drills.h"

namespace muster::probe {

CollectiveBench::CollectiveBench(Rank& rank, Device& device, Collective collective,
                                 const ConnectOptions& route)
    : rank_(rank), device_(device), collective_(collective), label_(route.label) {
  const Options& options = rank.node().options;
  const uint64_t room = device.usable_bytes() / 2 / (options.on_gpu ? 1 : rank.nodes_on_host());
  const uint64_t own_bytes = std::min(options.max_bytes, room);
  max_bytes_ = rank.combine(own_bytes, [](uint64_t a, uint64_t b) { return std::min(a, b); });
  if (max_bytes_ < options.max_bytes && rank.leads()) print_reduced_size(max_bytes_);
  const CollectiveShape largest = shape(max_bytes_);
  if (largest.count == 0) {
    throw Failure(Cause::kSetup, fmt::format("{} bytes are too few for {} to send anything; raise -e",
                                             max_bytes_, count_of(rank.size(), "rank")));
  }
  // Buffers that are kept must do for a group of any size.
  const size_t kept_words = rank.node().place.keep ? own_bytes / sizeof(Word) : 0;
  send_ = device.allocate(std::max<size_t>(largest.send_words, kept_words));
  receive_ = device.allocate(std::max<size_t>(largest.bytes() / sizeof(Word), kept_words));
  communicator_ = device.connect(rank, route);
  // No collective starts while a rank is still setting up. NCCL connects within the first.
  rank.meet();
  communicator_->barrier();
  device.wait();
}

std::vector<CollectiveBench::Slot> CollectiveBench::slots_for(const CollectiveShape& shape, bool in_place,
                                                              int iterations) {
  const uint64_t count = std::min<uint64_t>(iterations, this->shape(max_bytes_).bytes() / shape.bytes());
  std::vector<Slot> slots;
  for (uint64_t i = 0; i < count; ++i) {
    Word* const start = receive_ + i * shape.bytes() / sizeof(Word);
    slots.push_back({.input = in_place ? start + shape.send_offset : send_ + i * shape.send_words,
                     .output = in_place ? start + shape.receive_offset : start,
                     .seed = rank_.next_seed()});
  }
  return slots;
}

void CollectiveBench::load(const CollectiveShape& shape, std::span<const Slot> slots) {
  for (const Slot& slot : slots) device_.fill(slot.input, shape.send_words, shape.input(slot.seed));
  if (rank_.node().place.drills.corrupt && rank_.local() == 0) flip_bit(device_, slots[0].input);
}

uint64_t CollectiveBench::verify(const CollectiveShape& shape, std::span<const Slot> slots) {
  for (const Slot& slot : slots) {
    for (size_t block = 0; block < shape.output_blocks(); ++block)
      device_.check(slot.output + block * shape.count, shape.count, shape.output(slot.seed, block));
  }
  const uint64_t wrong = device_.take_wrong();
  if (wrong > 0) {
    rank_.node().report(Failure(
        Cause::kWrong,
        fmt::format("rank {} received {} of {} at {} bytes", rank_.index(), count_of(wrong, "wrong value"),
                    shape.receive_words * slots.size(), shape.bytes()),
        label_));
  }
  return wrong;
}

void CollectiveBench::warm_up(const CollectiveShape& shape) {
  const int warmups = rank_.node().options.warmups;
  if (shape.count == 0 || warmups == 0) return;
  device_.fill(send_, shape.send_words, shape.input(rank_.next_seed()));
  for (int i = 0; i < warmups; ++i) communicator_->run(collective_, send_, receive_, shape.count);
  device_.wait();
}

Measurement CollectiveBench::measure(const CollectiveShape& shape, bool in_place, int iterations) {
  if (shape.count == 0) return {};
  const Participant& node = rank_.node();
  const std::vector<Slot> slots = slots_for(shape, in_place, iterations);
  const auto run = [&](const Slot& slot) {
    communicator_->run(collective_, slot.input, slot.output, shape.count);
  };

  if (!in_place) load(shape, slots);
  communicator_->barrier();
  const double seconds = time_work(device_, node.place.drills, [&] {
    for (int i = 0; i < iterations; ++i) run(slots[i % slots.size()]);
  });
  Measurement result{.seconds = seconds / iterations};

  if (!in_place) {
    result.wrong = verify(shape, slots);
  } else if (defined_in_place(collective_)) {
    // The timed runs have each consumed the result of the one before.
    const auto first = std::span(slots).first(1);
    load(shape, first);
    run(first[0]);
    result.wrong = verify(shape, first);
  }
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
