#include "probe/run.h"

int main(int argc, char** argv) {
  const muster::Strings words(argv + 1, argv + argc);
  return muster::probe::run_probe(words);
}
