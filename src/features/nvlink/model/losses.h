#pragma once

#include "features/nvlink/model/reading.h"

// What a host showed before and shows no more. The driver leaves out much of what is broken.

namespace muster::nvlink {

/// Adds each GPU that is no longer listed, as cut off, and says whether there was one. The others then keep
/// the numbers that they had. A GPU that another has replaced is not missed. `now` has some GPU.
bool restore_vanished_gpus(HostReading& now, const HostReading& before);

/// Carries the counts of links forward. If a GPU lists fewer than it did, and no fault explains that, the
/// reading gets a problem: the listing has failed or is cut off.
void notice_unlisted_links(HostReading& now, const HostReading& before);

}  // namespace muster::nvlink
