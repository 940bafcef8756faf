#pragma once

#include <string>

namespace muster {

/// A new private folder, which goes with this object.
class TemporaryFolder {
 public:
  /// Throws CouldNotTest.
  explicit TemporaryFolder(const std::string& prefix);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace muster
