#include "support/waiting.h"

#include <fstream>
#include <thread>

#include "base/text.h"
#include "base/units.h"

namespace muster::test {

bool eventually(const std::function<bool()>& condition) {
  const Time limit = current_time() + std::chrono::minutes(1);
  while (!condition()) {
    if (current_time() > limit) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

bool is_running(pid_t pid) {
  std::string line;
  return std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), line) &&
         !contains(line, ") Z ");
}

}  // namespace muster::test
