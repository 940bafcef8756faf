#include "node/probe/doubles/config.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/text.h"

namespace muster::doubles {
namespace {

struct Fault {
  std::string kind;
  int slot;
};

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

const std::vector<Fault>& faults() {
  static const std::vector<Fault> planted = [] {
    std::vector<Fault> found;
    for (const std::string_view fault : split(environment("DOUBLE_FAULTS"), ',')) {
      const auto parts = split(fault, ':');
      const bool here = parts.size() < 3 || parts[2] == environment("MUSTER_NODE") ||
                        parts[2] == environment("MUSTER_NODE_RANK");
      if (!here || parts.empty()) continue;
      found.push_back(
          {std::string(parts[0]), static_cast<int>(parts.size() > 1 ? parse_int(parts[1]).value() : 0)});
    }
    return found;
  }();
  return planted;
}

}  // namespace

int setting(const char* name, int otherwise) {
  return static_cast<int>(parse_int(environment(name)).value_or(otherwise));
}

uint64_t memory_bytes() { return static_cast<uint64_t>(setting("DOUBLE_MEMORY", 16)) << 20; }

void log_call(std::string_view what) {
  if (const std::string path(environment("DOUBLE_CALLS")); !path.empty())
    std::ofstream(path, std::ios::app) << environment("MUSTER_NODE") << ' ' << what << '\n';
}

void log_start() {
  log_call("init");
  const std::string path(environment("DOUBLE_CALLS"));
  if (path.empty()) return;
  // The lock is held until the process ends.
  const int lock =
      open((path + "." + std::string(environment("MUSTER_NODE"))).c_str(), O_CREAT | O_RDWR, 0600);
  if (flock(lock, LOCK_EX | LOCK_NB) != 0) log_call("beside another");
}

bool has_fault(std::string_view kind, int slot) {
  return std::ranges::any_of(faults(),
                             [&](const Fault& fault) { return fault.kind == kind && fault.slot == slot; });
}

bool has_fault(std::string_view kind) {
  return std::ranges::find(faults(), kind, &Fault::kind) != faults().end();
}

std::vector<int> filled_slots() {
  std::vector<int> slots;
  for (int slot = 0; slot < setting("DOUBLE_GPUS", 2); ++slot) {
    if (!has_fault("missing", slot)) slots.push_back(slot);
  }
  return slots;
}

}  // namespace muster::doubles
