#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace muster {

/// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  void close();

 private:
  int number_ = -1;
};

/// Two connected stream sockets, closed on exec. Throws CouldNotTest.
std::pair<Fd, Fd> make_socket_pair();
/// The reading end, then the writing end, closed on exec. Throws CouldNotTest.
std::pair<Fd, Fd> make_pipe();
void set_nonblocking(int fd);

/// Appends what one read gives. False at the end of the stream or on an error; true, with nothing
/// appended, if a non-blocking descriptor has nothing yet.
bool read_some(int fd, std::string& buffer);
/// Writes what fits and takes it off `pending`. False if the reader is gone.
bool write_some(int fd, std::string& pending);
bool write_some(int fd, std::string_view& pending);
/// Blocks until all is written. False, with errno set, on an error.
bool write_all(int fd, std::string_view bytes);

/// Raises the soft limit on open files to the hard one: a run holds a few for each node.
void raise_open_file_limit();

}  // namespace muster
