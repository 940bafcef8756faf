#include "served.h"

#include "base/shell_words.h"

namespace muster::test {

Ended ServedFabric::fabric(const std::string& line, const Strings& more) {
  Strings words = shell_split(line);
  words.insert(words.begin(), {"fabric", "--server", server->address()});
  words.insert(words.end(), more.begin(), more.end());
  // The usual limit may be too short on a machine that is busy with other tests.
  env["MUSTER_FABRIC_TIMEOUT"] = "1m";
  return muster(words);
}

std::string ServedFabric::done(const std::string& line, const Strings& more) {
  const Ended ended = fabric(line, more);
  EXPECT_EQ(ended.status, 0) << line << "\n" << ended.output << ended.errors;
  return ended.output;
}

std::string ServedFabric::cliques(const std::string& host) {
  const Doc listing = fabric("gpus --json " + host).json();
  Strings found;
  for (const Doc& gpu : listing["gpus"].items()) found.push_back(gpu["clique"].text());
  return join(found, " ");
}

std::string ServedFabric::scrape() const {
  return output_of({"curl", "-sSf", "--noproxy", "*", "http://" + server->metrics_address() + "/metrics"});
}

std::string ServedFabric::find_grpcurl() {
  constexpr int kNotInstallable = 77;
  const ProcessResult result =
      run_process({.words = {source_path("scripts/conda-program"), "grpcurl"}}, 4min);
  if (result.status.code == kNotInstallable) {
    [&] { GTEST_SKIP() << result.errors; }();
  } else {
    EXPECT_TRUE(result.status.ok()) << result.errors;
  }
  return std::string(trim(result.output));
}

std::string output_of(const Strings& words) {
  const ProcessResult result = run_process({.words = words}, 2min);
  EXPECT_TRUE(result.status.ok()) << join(words, " ") << "\n" << result.output << result.errors;
  return result.output;
}

}  // namespace muster::test
