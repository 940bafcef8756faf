#include "node/agent/agent.h"
#include "node/agent/guard.h"
#include "node/agent/pod_verbs.h"
#include "node/probe/run.h"

int main(int argc, char** argv) {
  const muster::Strings words(argv + 1, argv + argc);
  for (const auto& [name, verb] : {std::pair("agent", &muster::run_agent),
                                   {"stage", &muster::run_stage},
                                   {"mpi", &muster::run_mpi},
                                   {"rsh", &muster::run_rsh}}) {
    if (!words.empty() && words[0] == name) return verb({words.begin() + 1, words.end()});
  }
  if (words == muster::Strings{"guard"}) return muster::run_guard();
  return muster::probe::run_probe(words);
}
