#pragma once

#include <sys/eventfd.h>

#include <mutex>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/fd.h"

namespace muster::kube {

/// Carries values from any thread, such as an informer's, to one that waits in a Poller.
template <class T>
class Mailbox {
 public:
  Mailbox() : signal_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!signal_) throw_system_error("cannot make an event descriptor");
  }

  void post(T value) {
    const std::scoped_lock lock(mutex_);
    values_.push_back(std::move(value));
    eventfd_write(signal_.get(), 1);
  }

  /// Readable while there is something to take.
  int fd() const { return signal_.get(); }

  std::vector<T> take() {
    const std::scoped_lock lock(mutex_);
    eventfd_t count = 0;
    eventfd_read(signal_.get(), &count);
    return std::exchange(values_, {});
  }

 private:
  Fd signal_;
  std::mutex mutex_;
  std::vector<T> values_;
};

}  // namespace muster::kube
