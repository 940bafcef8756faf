#include "run/journal/reserve.h"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>

namespace muster {

Reserve::Reserve(const std::string& folder, size_t bytes) {
  constexpr size_t kBlock = 4096;
  // Network file systems lack O_TMPFILE.
  const std::string path = folder + "/reserve";
  file_ = Fd(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  unlink(path.c_str());
  while (bytes >= kBlock && posix_fallocate(file_.get(), 0, static_cast<off_t>(bytes)) != 0) bytes /= 2;
}

Reserve::~Reserve() {
  // Closing would not do while a forked child has the file too.
  std::ignore = ftruncate(file_.get(), 0);
}

}  // namespace muster
