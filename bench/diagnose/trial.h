#pragma once

#include <set>
#include <string>
#include <vector>

#include "baselines.h"
#include "run/engine/run.h"
#include "scenarios.h"

namespace muster::bench {

/// Runs muster's diagnosis through the engine.
Run diagnose(const Setting& setting);
Answer answer_of(const Run& run);

/// Each node's and uplink's probability of a fault, as it stood after each of the run's rounds.
std::vector<std::pair<std::string, double>> interim_probabilities(const Run& run);

/// The processor seconds that weighing the evidence and planning took, for the slowest of the run's rounds.
double slowest_planning(const Run& run);

}  // namespace muster::bench
