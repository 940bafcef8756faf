#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/poller.h"
#include "node/agent/protocol.h"

namespace muster {

/// 256 random bits as hexadecimal digits. Throws CouldNotTest.
std::string make_secret();

/// Messages over TLS 1.3, with the run's secret as the pre-shared key: each side proves that it knows the
/// secret, which itself never crosses the channel. It never blocks.
class SecureChannel {
 public:
  enum class Role { kCoordinator, kAgent };

  /// With no `output`, it writes to `input`, which is then a socket. Throws CouldNotTest.
  SecureChannel(Role role, std::string secret, Fd input, Fd output);
  ~SecureChannel();
  SecureChannel(const SecureChannel&) = delete;
  SecureChannel& operator=(const SecureChannel&) = delete;

  void watch(Poller& poller);
  void send(const Message& message);
  /// The messages that have arrived since the last call.
  std::vector<Message> receive() { return std::exchange(arrived_, {}); }

  /// Why the channel is closed; empty while it is open.
  const std::string& fault() const { return fault_; }
  /// When the other side last sent something that was authentic.
  Time last_heard() const { return last_heard_; }
  size_t backlog() const { return unsent_plain_.size() + unsent_wire_.size(); }

 private:
  struct Tls;
  int output_fd() const { return (output_ ? output_ : input_).get(); }
  void read_wire();
  void decrypt();
  void flush();
  void fail(std::string cause);

  std::unique_ptr<Tls> tls_;
  Fd input_;
  Fd output_;
  std::string unsent_plain_;
  std::string unsent_wire_;
  std::string received_;
  std::vector<Message> arrived_;
  std::string fault_;
  Time last_heard_ = current_time();
};

}  // namespace muster
