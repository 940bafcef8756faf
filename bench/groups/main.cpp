// Times the making of a gang's map, from its roster to the file's text, and the reading of that text in a
// pod.

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "figure.h"
#include "formats/doc/write.h"
#include "model/groups/group_map.h"
#include "model/groups/layout.h"

namespace muster {
namespace {

constexpr int kRanksEach = 8;

/// Of processor time, in five tries.
template <class Work>
double median_milliseconds(const Work& work) {
  std::vector<double> times;
  for (int i = 0; i < 5; ++i) {
    const std::clock_t began = std::clock();
    work();
    times.push_back(1e3 * static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC);
  }
  std::ranges::sort(times);
  return times[2];
}

/// Prints a row, and returns the time that making the map took.
double time_map(const char* title, const char* layout, int ranks) {
  GroupMap map{.gang = "team/job", .attempt = "1"};
  for (int i = 0; i < ranks / kRanksEach; ++i) {
    map.roster.members.push_back({.name = fmt::format("job-{}-x7k2p", i),
                                  .uid = fmt::format("{:036}", i),
                                  .node = fmt::format("node-{}", i),
                                  .address = fmt::format("10.0.{}.{}", i / 256, i % 256)});
  }
  std::string text;
  const double making = median_milliseconds([&] {
    assign_ranks_in_blocks(map.roster, kRanksEach);
    map.tree = build_tree(read_layout(layout, "layout"), map.roster);
    text = to_json(map_to_doc(map));
  });
  const double reading = median_milliseconds([&] { read_map(text, "map"); });
  fmt::print("{:<32} {:>8} {:>10.1f} {:>10.1f} {:>8}\n", title, ranks, making, reading, text.size() / 1000);
  return making;
}

}  // namespace
}  // namespace muster

int main() {
  using muster::time_map;
  fmt::print("{:<32} {:>8} {:>10} {:>10} {:>8}\n", "layout", "ranks", "making ms", "reading ms", "kB");
  std::vector<double> slowest;
  for (const int ranks : {8192, 131'072}) {
    slowest.push_back(std::max(
        {time_map("Megatron, eight kinds", "{framework: megatron, tp: 8, cp: 2, pp: 16, ep: 32}", ranks),
         time_map("DeepSpeed, with listed groups", "{framework: deepspeed, tp: 2, pp: 16, ep: 8}", ranks),
         time_map("CEL for each rank, two kinds",
                  "kinds: [{name: ep, expression: rank / 32}, {name: edp, expression: rank % 32}]", ranks)}));
  }
  return muster::bench::figure("the map of 131,072 ranks, slowest layout, ms", slowest[1], "<", 200,
                               fmt::format("8,192 ranks: {:.1f}", slowest[0]))
             ? 0
             : 1;
}
