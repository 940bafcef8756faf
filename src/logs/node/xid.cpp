#include "logs/node/xid.h"

#include <algorithm>

#include "logs/lines/scan.h"

namespace muster {
namespace {

struct KnownXid {
  int code;
  XidGroup group;
  std::string_view words;
};

constexpr auto kKnownXids = [] {
  using enum XidGroup;
  return std::to_array<KnownXid>({
      {13, kApplication, "graphics engine exception"},
      {31, kApplication, "memory page fault"},
      {32, kApplication, "invalid push buffer"},
      {43, kApplication, "the GPU stopped a faulting program"},
      {45, kFollowUp, "clean-up after an earlier error"},
      {48, kHardware, "double-bit ECC error"},
      {54, kHardware, "auxiliary power is not connected"},
      {62, kNeedsReset, "micro-controller halt"},
      {63, kWatch, "a row was remapped"},
      {64, kHardware, "row remapping failed"},
      {68, kApplication, "video decoder exception"},
      {69, kApplication, "graphics engine class error"},
      {74, kHardware, "NVLink error"},
      {79, kHardware, "the GPU has fallen off the bus"},
      {92, kWatch, "many single-bit ECC errors"},
      {94, kWatch, "contained memory error"},
      {95, kHardware, "uncontained memory error"},
      {109, kNeedsReset, "context-switch timeout"},
      {110, kNeedsReset, "security fault"},
      {119, kNeedsReset, "GSP timeout"},
      {120, kNeedsReset, "GSP error"},
      {121, kWatch, "C2C link error"},
      {136, kHardware, "link training failed"},
      {137, kWatch, "NVLink privilege error"},
      {140, kHardware, "unrecovered ECC error"},
      {143, kHardware, "the GPU failed to initialise"},
      {155, kNeedsReset, "NVLink software error"},
      {156, kNeedsReset, "a resource was retired"},
      {157, kWatch, "a resource could not be retired"},
      {158, kNeedsReset, "fatal timeout"},
      {160, kWatch, "a memory channel was marked for repair"},
      {171, kHardware, "uncorrectable DRAM error"},
      {172, kHardware, "uncorrectable SRAM error"},
  });
}();

}  // namespace

XidMeaning meaning_of_xid(int code, std::string_view text) {
  if (xid_has_severity(code)) {
    if (contains(text, " Fatal")) return {XidGroup::kHardware, "fatal NVLink error"};
    return {XidGroup::kWatch, "NVLink error that is not marked fatal"};
  }
  if (code == 154) {
    const std::string_view action = scan::after(scan::after(text, "changed from"), " to ");
    if (action.empty() || contains(action, "(None)")) return {XidGroup::kFollowUp, "no recovery is needed"};
    return {XidGroup::kNeedsReset, "the driver asks for a recovery action"};
  }
  const auto* known = std::ranges::find(kKnownXids, code, &KnownXid::code);
  if (known == kKnownXids.end()) return {XidGroup::kWatch, "not in muster's list"};
  return {known->group, known->words};
}

}  // namespace muster
