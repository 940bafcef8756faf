#include "node/probe/drills.h"

#include <chrono>
#include <thread>

namespace muster::probe {

double time_work(Device& device, const Drills& drills, const std::function<void()>& queue_work) {
  const auto began = std::chrono::steady_clock::now();
  device.start_timer();
  queue_work();
  if (drills.slow) {
    device.wait();
    std::this_thread::sleep_for(3 * (std::chrono::steady_clock::now() - began));
  }
  return device.stop_timer();
}

void flip_bit(Device& device, Word* word) {
  Word value = 0;
  device.download(&value, word, 1);
  device.wait();
  value ^= Word{1} << 30;
  device.upload(word, &value, 1);
  device.wait();
}

}  // namespace muster::probe
