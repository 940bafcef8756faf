#include "logs/node/xid.h"

#include <algorithm>
#include <vector>

#include "logs/lines/scan.h"

namespace muster {
namespace {

struct KnownXids {
  std::vector<int> codes;
  XidGroup group;
  std::string_view words;
};

/// Every Xid from 1 to 172 that NVIDIA's catalog of October 2025 has in use, but for those that depend on
/// their message. Its immediate action decides: a reset or more fails the GPU, and restarting the program
/// does not.
const std::vector<KnownXids>& known_xids() {
  using enum XidGroup;
  static const std::vector<KnownXids> known = {
      {{48}, kHardware, "double-bit ECC error"},
      {{54}, kHardware, "auxiliary power is not connected"},
      {{64}, kHardware, "row remapping failed"},
      {{74}, kHardware, "NVLink error"},
      {{79}, kHardware, "the GPU has fallen off the bus"},
      {{95}, kHardware, "uncontained memory error"},
      {{136}, kHardware, "link training failed"},
      {{140}, kHardware, "unrecovered ECC error"},
      {{143}, kHardware, "the GPU failed to initialise"},
      {{171}, kHardware, "uncorrectable DRAM error"},
      {{172}, kHardware, "uncorrectable SRAM error"},

      {{46}, kNeedsReset, "the GPU stopped processing"},
      {{62}, kNeedsReset, "micro-controller halt"},
      {{109}, kNeedsReset, "context-switch timeout"},
      {{110}, kNeedsReset, "security fault"},
      {{119}, kNeedsReset, "GSP timeout"},
      {{120}, kNeedsReset, "GSP error"},
      {{151}, kNeedsReset, "key rotation failed"},
      {{155}, kNeedsReset, "NVLink software error"},
      {{156}, kNeedsReset, "a resource was retired"},
      {{158}, kNeedsReset, "fatal timeout"},
      // The catalog gives these two no action. They are the twins of 158 and 62.
      {{167}, kNeedsReset, "fatal PCIe timeout"},
      {{169}, kNeedsReset, "security processor halt"},

      {{8}, kApplication, "a channel stopped processing"},
      {{11, 25, 32, 80}, kApplication, "invalid push buffer"},
      {{13}, kApplication, "graphics engine exception"},
      {{31}, kApplication, "memory page fault"},
      {{39, 40, 41, 70, 71, 72, 75, 76, 77, 85, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135},
       kApplication,
       "copy engine exception"},
      {{43}, kApplication, "the GPU stopped a faulting program"},
      {{60, 68, 82, 83, 84, 86, 88, 89, 96, 97, 98, 99, 100, 101, 102, 103, 104, 105, 139, 142},
       kApplication,
       "video or image engine exception"},
      {{69}, kApplication, "graphics engine class error"},
      {{45}, kFollowUp, "clean-up after an earlier error"},
      {{78}, kSetup, "a vGPU could not start"},

      {{37, 38, 66, 67}, kWatch, "driver or firmware error"},
      {{44}, kWatch, "fault during a context switch"},
      {{63}, kWatch, "a row was remapped"},
      {{92}, kWatch, "many single-bit ECC errors"},
      {{93}, kWatch, "the InfoROM is past its wear limit"},
      {{94}, kWatch, "contained memory error"},
      {{106, 107}, kWatch, "a test message"},
      {{121, 159}, kWatch, "C2C link error"},
      {{137}, kWatch, "NVLink privilege error"},
      {{141}, kWatch, "fast path error"},
      {{152, 153}, kWatch, "deep-learning accelerator error"},
      {{157, 161}, kWatch, "a resource could not be retired"},
      {{160}, kWatch, "a memory channel was marked for repair"},
      {{162, 163, 164, 165}, kWatch, "power smoothing changed"},
      {{166, 170}, kWatch, "NVLink error in confidential computing"},
      {{168}, kWatch, "some memory is out of use"},
  };
  return known;
}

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
  for (const KnownXids& known : known_xids()) {
    if (std::ranges::count(known.codes, code) > 0) return {known.group, known.words};
  }
  return {XidGroup::kWatch, "not in use on current GPUs, or newer than muster"};
}

}  // namespace muster
