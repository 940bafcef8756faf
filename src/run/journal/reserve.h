#pragma once

#include <string>

#include "base/fd.h"

namespace muster {

/// Room on a disk, held for when the disk is full. Its file has no name, so a crash gives the room back too.
class Reserve {
 public:
  /// Takes `bytes` in `folder`, or as much of that as it can get.
  Reserve(const std::string& folder, size_t bytes);
  Reserve(const Reserve&) = delete;
  Reserve& operator=(const Reserve&) = delete;
  /// Gives the room back.
  ~Reserve();

 private:
  Fd file_;
};

}  // namespace muster
