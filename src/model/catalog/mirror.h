#pragma once

#include <string>
#include <string_view>

#include "model/catalog/workload.h"

namespace muster {

/// A registry, with an optional path, that holds copies of images.
class Mirror {
 public:
  /// Takes HOST[:PORT][/PREFIX]. Empty text gives a mirror that changes nothing. Throws InvalidInput.
  explicit Mirror(std::string_view address);

  /// The mirror in place of the image's own registry; path, tag and digest stay. Docker Hub's short names
  /// get their library/. An image that is in the mirror already, or is empty, is not changed.
  std::string rewrite(std::string_view image) const;
  /// Its own, and those of its init containers.
  void rewrite_images(Workload& workload) const;

 private:
  std::string prefix_;
};

}  // namespace muster
