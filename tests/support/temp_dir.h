#pragma once

#include <string>
#include <string_view>

namespace muster::test {

/// A new folder that is removed, with its contents, at the end of the test.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::string& path() const { return path_; }
  std::string path(std::string_view name) const { return path_ + "/" + std::string(name); }

  /// Each returns the new file's path. A script is made executable and run by bash.
  std::string write(std::string_view name, std::string_view content) const;
  std::string script(std::string_view name, std::string_view body) const;

 private:
  std::string path_;
};

}  // namespace muster::test
