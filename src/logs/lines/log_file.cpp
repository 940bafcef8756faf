#include "logs/lines/log_file.h"

#include <fcntl.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "base/encoding.h"
#include "base/error.h"
#include "base/files.h"

namespace muster {

bool read_log_file(const std::string& path, const std::function<bool(std::string_view)>& take) {
  const Fd input = open_input(path);
  // zlib passes on unchanged what is not gzip, and closes what it is given.
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(
      gzdopen(fcntl(input.get(), F_DUPFD_CLOEXEC, 0), "rb"), gzclose);
  if (!file) throw InvalidInput("cannot read {}: {}", input_name(path), std::strerror(errno));
  std::string piece(size_t{64} << 10, '\0');
  std::string wide;
  bool first = true;
  for (int size = 0; (size = gzread(file.get(), piece.data(), static_cast<unsigned>(piece.size()))) > 0;
       first = false) {
    const std::string_view bytes(piece.data(), static_cast<size_t>(size));
    // UTF-8 is read as it comes, so that a log of any size takes little memory.
    if (first ? is_wide_text(bytes) : !wide.empty()) {
      wide += bytes;
      if (wide.size() > kMaxFileBytes)
        throw InvalidInput("{} is larger than the limit of 1 GiB for UTF-16", input_name(path));
    } else if (!take(bytes)) {
      return true;
    }
  }
  int code = Z_OK;
  const std::string_view error = gzerror(file.get(), &code);
  if (code != Z_OK && code != Z_BUF_ERROR)
    throw InvalidInput("cannot read {}: {}", input_name(path), error.substr(error.find(' ') + 1));
  if (!wide.empty()) take(decode_text(std::move(wide)));
  return code != Z_BUF_ERROR;
}

}  // namespace muster
