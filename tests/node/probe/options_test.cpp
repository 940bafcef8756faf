#include "node/probe/options.h"

#include <gmock/gmock.h>

#include "node/probe/rendezvous.h"
#include "support/refusal.h"

namespace muster::probe {
namespace {

Options options_of(std::string_view line) {
  const auto words = split_words(line);
  return parse_options({words.begin(), words.end()});
}

TEST(Options, ReadsFlagsAsNcclTestsDoes) {
  const Options options =
      options_of("-b8 all-gather --maxbytes=16G -f 4 -n 7 -w 0 -N 0 --gpus 8 --timeout 90s");
  EXPECT_EQ(options.test, probe::Test::kAllGather);
  EXPECT_EQ(describe_work(options), "all-gather --device gpu -b 8 -e 17179869184 -f 4 -n 7 -w 0 -N 0");
  EXPECT_EQ(options.gpus, 8);
  EXPECT_EQ(options.timeout, std::chrono::seconds(90));
}

TEST(Options, OneSizeMovesTheOthersDefault) {
  EXPECT_EQ(options_of("all-reduce -e 4M").min_bytes, 4 << 20);
  EXPECT_EQ(options_of("all-reduce -b 1G").max_bytes, 1 << 30);
}

TEST(Options, NotesFlagsThatDoNotApply) {
  EXPECT_THAT(options_of("gemm -n 4 -e 1M --duration 1h").ignored,
              testing::ElementsAre("--maxbytes", "--duration"));
  EXPECT_THAT(options_of("burn-in -e 1M --duration 1h").ignored, testing::IsEmpty());
}

TEST(Options, RefusalsNameTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "name a test"},
      {"allreduce", "did you mean 'all-reduce'"},
      {"gemm memory", "unexpected 'memory'"},
      {"gemm --timout 1s", "did you mean '--timeout'"},
      {"gemm -g 8", "unknown flag '-g'"},
      {"gemm -n", "-n needs a value"},
      {"gemm -n 0", "--iters: '0' is not a whole number from 1"},
      {"gemm --device tpu", "'tpu' is not gpu or cpu"},
      {"alltoall -b 0", "at least 1 byte"},
      {"alltoall -e lots", "--maxbytes: 'lots' is not a size"},
      {"alltoall -b 2M -e 1M", "-b 2M is larger than -e 1M"},
      {"alltoall -f 1", "from 2 to"},
      {"burn-in --window 0s", "at least 1ms"},
      {"host-copy --device cpu", "only on GPUs"},
      {"gemm --ranks-per-node 2", "is for --device cpu"},
      {"rails --interfaces eth0", "is for --device cpu"},
      {"gemm --device cpu --gpus 8", "is for --device gpu"},
  };
  for (const auto& [line, message] : cases) {
    EXPECT_THAT(test::refusal([&, &given = line] { options_of(given); }), testing::HasSubstr(message));
  }
}

TEST(Options, Endpoints) {
  EXPECT_EQ(parse_endpoint("[::1]:29500").host, "::1");
  EXPECT_EQ(parse_endpoint("node1:29500").port, "29500");
  for (const char* bad : {"node1", ":80", "node1:0", "node1:65536", "node1:http"}) {
    EXPECT_THAT(test::refusal([&] { parse_endpoint(bad); }), testing::HasSubstr("is not HOST:PORT"));
  }
}

TEST(Options, AnAgentMayRunOnlyTests) {
  EXPECT_TRUE(is_probe_test("burn-in"));
  EXPECT_TRUE(is_probe_test("survey"));
  EXPECT_FALSE(is_probe_test("agent"));
}

}  // namespace
}  // namespace muster::probe
