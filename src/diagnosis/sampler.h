#pragma once

#include <span>
#include <vector>

#include "diagnosis/suspect.h"

namespace muster::diagnosis {

/// Sets the probability of every suspect and hypothesis, by Gibbs sampling from a fixed seed. Among very many
/// suspects it makes fewer `sweeps` than asked, to bound the work. Returns for each sample the probability
/// that no fault showed in it.
std::vector<double> weigh_suspects(std::span<Suspect> suspects, std::span<const SampleRatios> samples,
                                   int sweeps);

}  // namespace muster::diagnosis
