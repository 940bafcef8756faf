#pragma once

#include "model/manifest/certification.h"
#include "run/engine/run.h"

namespace muster::history {

/// Narrows `certification` to the categories and nodes that `earlier` did not pass, with enough of the nodes
/// that did to fill groups and to be compared with. Options that it does not set are those of `earlier`, so
/// that no node passes by a lower standard. With `all_categories` its own are replaced by those of `earlier`.
/// Throws InvalidInput.
void narrow_to_failed(const Run& earlier, bool all_categories, Certification& certification);

/// Once that is planned as `run`: it gets the baselines of `earlier`, and names each node that has dropped
/// out. Throws InvalidInput if one of those baselines no longer applies, and none is to take its place.
void complete_narrowed(const Run& earlier, bool has_new_baseline, Run& run);
/// In its place, where another program plans the run: a node that drops out then fails as missing, and the
/// baseline of `earlier` is named again.
void spell_out_narrowed(const Run& earlier, Certification& certification);

}  // namespace muster::history
