#pragma once

#include <string_view>

#include "base/enum_names.h"

namespace muster {

/// What an Xid, or another message of the kernel's, says of a device. The first two fail it.
enum class XidGroup { kHardware, kNeedsReset, kWatch, kApplication, kFollowUp, kSetup };
constexpr auto names_of(XidGroup /*unused*/) {
  return std::to_array<std::string_view>(
      {"hardware", "needs-reset", "watch", "application", "follow-up", "set-up"});
}

struct XidMeaning {
  XidGroup group = XidGroup::kWatch;
  std::string_view words;
};

/// NVLink errors, which are fatal only where the message says so.
inline bool xid_has_severity(int code) { return code >= 144 && code <= 150; }

inline bool fails_device(XidGroup group) {
  return group == XidGroup::kHardware || group == XidGroup::kNeedsReset;
}

/// `text` is the rest of the kernel's message.
XidMeaning meaning_of_xid(int code, std::string_view text);

}  // namespace muster
