#pragma once

#include "logs/inspect/inspection.h"

namespace muster {

/// Sets the verdict and its reason from the rest of `inspection`, and adds warnings.
void judge_inspection(Inspection& inspection, const std::vector<FigureTest>& thresholds);

/// "host device", or whichever of them is known.
std::string describe_site(const Site& site);

}  // namespace muster
