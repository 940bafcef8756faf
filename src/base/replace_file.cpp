#include "base/replace_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/fd.h"

namespace muster {

void replace_file(const std::string& path, std::string_view content) {
  std::string draft = path + ".XXXXXX";
  const Fd file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) throw_system_error("cannot write " + path);
  struct stat old {};
  const bool replaces = stat(path.c_str(), &old) == 0;
  const bool owned = !replaces || fchown(file.get(), old.st_uid, old.st_gid) == 0 || errno == EPERM;
  if (!owned || fchmod(file.get(), replaces ? old.st_mode & 0777 : 0644) != 0 ||
      !write_all(file.get(), content) || fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    errno = cause;
    throw_system_error("cannot write " + path);
  }
  const Fd folder(
      open(std::filesystem::absolute(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder) fsync(folder.get());
}

}  // namespace muster
