#include <gmock/gmock.h>

#include <filesystem>

#include "node/probe/gpu/cublas_api.h"
#include "node/probe/gpu/kernels.h"
#include "node/probe/gpu/nccl_api.h"
#include "node/probe/gpu/nvml_api.h"
#include "node/probe/system/group.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace muster::test {
namespace {

namespace fs = std::filesystem;

std::string tool_output(const Strings& words) {
  const ProcessResult result = run_process({words}, std::chrono::minutes(2));
  EXPECT_TRUE(result.status.ok()) << result.errors;
  return result.output;
}

/// The word after each `marker`.
Strings words_after(const std::string& text, std::string_view marker) {
  Strings found;
  for (size_t at = text.find(marker); at != std::string::npos; at = text.find(marker, at + 1)) {
    const size_t start = at + marker.size();
    found.push_back(text.substr(start, text.find_first_of(" ]\n", start) - start));
  }
  return found;
}

auto is_glibc() { return testing::MatchesRegex("(.*/)?(lib(c|m|dl|rt|pthread)|ld-linux.*)\\.so\\.[0-9]"); }

TEST(Portability, NeedsOnlyGlibc234) {
  const std::string elf = tool_output({"readelf", "--dynamic", "--version-info", build_path("muster-probe")});
  EXPECT_THAT(words_after(elf, "Shared library: ["),
              testing::AllOf(testing::Contains("libc.so.6"), testing::Each(is_glibc())));
  const Strings versions = words_after(elf, "Name: GLIBC_");
  ASSERT_FALSE(versions.empty());
  for (const std::string& version : versions) EXPECT_FALSE(natural_less("2.34", version)) << version;
}

TEST(Portability, ACopyLoadsOnlyFromItsFolderAndGlibc) {
  const TempDir folder;
  GroupSpec spec{.nodes = 1,
                 .command = "all-reduce --device cpu --ranks-per-node 2 -e 4K",
                 .program = folder.path("muster-probe")};
  fs::copy(build_path("muster-probe"), spec.program);
  const GroupRun alone = run_group(spec);
  EXPECT_THAT(alone.statuses, testing::ElementsAre(3));
  EXPECT_THAT(alone.output, testing::HasSubstr("class=setup message=cannot load the CPU plug-in"));

  fs::copy(build_path("muster-probe-cpu"), folder.path("muster-probe-cpu"));
  spec.env = {{"LD_DEBUG", "libs"}, {"LD_LIBRARY_PATH", build_path("muster-probe-cpu")}};
  const GroupRun run = run_group(spec);
  EXPECT_THAT(run.statuses, testing::ElementsAre(0));
  const Strings loaded = words_after(run.output, "calling init: ");
  EXPECT_THAT(loaded, testing::Contains(testing::HasSubstr("libstdc++")));
  EXPECT_THAT(loaded, testing::Each(testing::AnyOf(
                          is_glibc(), testing::StartsWith(fs::canonical(folder.path()).string()))));
}

/// Empty if it is not installed.
std::string find_in_cuda(const Strings& files) {
  for (const std::string_view root : split(MUSTER_CUDA_ROOTS, ',')) {
    for (const std::string& file : files) {
      if (fs::exists(fs::path(root) / file)) return fs::path(root) / file;
    }
  }
  return "";
}

TEST(RealCuda, PtxasCompilesTheKernels) {
  const std::string ptxas = find_in_cuda({"bin/ptxas"});
  if (ptxas.empty()) GTEST_SKIP() << "ptxas is not under MUSTER_CUDA_ROOTS";
  const TempDir folder;
  const std::string source = folder.write("kernels.ptx", probe::kernel_source());
  const std::string help = tool_output({ptxas, "--help"});
  for (const std::string gpu : {"sm_80", "sm_90", "sm_100", "sm_120"}) {
    if (!contains(help, gpu)) continue;
    tool_output({ptxas, "--warning-as-error", "--gpu-name", gpu, source, "-o", folder.path(gpu)});
  }
  EXPECT_TRUE(fs::exists(folder.path("sm_80")));
}

#define MUSTER_NAME_FUNCTION(member, symbol, ...) #symbol,
const std::map<std::string, Strings> kLoadedSymbols = {
    {"cuda", {MUSTER_CUDA_FUNCTIONS(MUSTER_NAME_FUNCTION)}},
    {"cublas",
     {MUSTER_CUBLAS_FUNCTIONS(MUSTER_NAME_FUNCTION) MUSTER_CUBLAS_OPTIONAL_FUNCTIONS(MUSTER_NAME_FUNCTION)}},
    {"nccl",
     {MUSTER_NCCL_FUNCTIONS(MUSTER_NAME_FUNCTION) MUSTER_NCCL_OPTIONAL_FUNCTIONS(MUSTER_NAME_FUNCTION)}},
    {"nvidia-ml",
     {MUSTER_NVML_FUNCTIONS(MUSTER_NAME_FUNCTION) MUSTER_NVML_OPTIONAL_FUNCTIONS(MUSTER_NAME_FUNCTION)}},
};

class RealLibrary : public testing::TestWithParam<std::string> {};

TEST_P(RealLibrary, ExportsWhatTheProbeLoads) {
  const std::string name = "lib" + GetParam() + ".so";
  const std::string library =
      find_in_cuda({"lib64/" + name, "lib/" + name, "lib64/stubs/" + name, "lib/stubs/" + name});
  if (library.empty()) GTEST_SKIP() << name << " is not under MUSTER_CUDA_ROOTS";
  const std::string symbols =
      tool_output({"nm", "--dynamic", "--defined-only", "--without-symbol-versions", library});
  for (const std::string& symbol : kLoadedSymbols.at(GetParam()))
    EXPECT_TRUE(contains(symbols, " " + symbol + "\n")) << symbol;
}

INSTANTIATE_TEST_SUITE_P(All, RealLibrary, testing::Values("cuda", "cublas", "nccl", "nvidia-ml"));

}  // namespace
}  // namespace muster::test
