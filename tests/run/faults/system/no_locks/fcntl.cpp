// Stands in for Lustre mounted without flock, where a request for a lock gives ENOSYS.

#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

extern "C" int fcntl(int fd, int command, long argument) {
  if (command != F_OFD_SETLK && command != F_SETLK)
    return static_cast<int>(syscall(SYS_fcntl, fd, command, argument));
  errno = ENOSYS;
  return -1;
}
