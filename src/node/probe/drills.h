#pragma once

#include <functional>

#include "node/probe/device.h"
#include "node/probe/place.h"

namespace muster::probe {

/// The seconds that `device` takes for what `queue_work` queues, and for the slow drill's wait.
double time_work(Device& device, const Drills& drills, const std::function<void()>& queue_work);

/// The corrupt drill: flips a bit of a word on the device, high enough that no sum rounds it away.
void flip_bit(Device& device, Word* word);

}  // namespace muster::probe
