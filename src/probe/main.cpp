#include "agent/agent.h"
#include "agent/guard.h"
#include "probe/run.h"

int main(int argc, char** argv) {
  const muster::Strings words(argv + 1, argv + argc);
  if (!words.empty() && words[0] == "agent") return muster::run_agent({words.begin() + 1, words.end()});
  if (words == muster::Strings{"guard"}) return muster::run_guard();
  return muster::probe::run_probe(words);
}
