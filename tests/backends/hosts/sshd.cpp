#include "backends/hosts/sshd.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/tcp.h"
#include "support/waiting.h"

namespace muster::test {

Sshd::Sshd(const Environment& variables) {
  const std::string key = folder_.path("key");
  run_process({.words = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key}}, std::chrono::minutes(1));
  const int port = local_port(listen_tcp("127.0.0.1:0").get());
  std::string settings;
  for (const auto& [name, value] : variables) settings += fmt::format(" {}={}", name, value);
  // Real hosts do not share a temporary folder, and Open MPI's daemons crash over each other's files in one.
  const std::string login = folder_.script(
      "login",
      R"sh(echo Welcome; export TMPDIR="$(mktemp -d -p "$HOME")"; exec sh -c "$SSH_ORIGINAL_COMMAND")sh");
  const std::string server_config = folder_.write(
      "sshd_config", fmt::format("ListenAddress 127.0.0.1:{}\nHostKey {}\nAuthorizedKeysFile "
                                 "{}.pub\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n"
                                 "PidFile none\nMaxStartups 100\nForceCommand {}\nSetEnv HOME={}{}\n",
                                 port, key, key, login, folder_.path(), settings));
  folder_.write("config",
                fmt::format("Host down\n  ProxyCommand sh -c 'echo Connection refused >&2'\nHost *\n  "
                            "HostName 127.0.0.1\n  Port {}\n  IdentityFile {}\n  IdentitiesOnly yes\n"
                            "  KexAlgorithms curve25519-sha256\n  StrictHostKeyChecking no\n  "
                            "UserKnownHostsFile /dev/null\n  LogLevel ERROR\n",
                            port, key));
  // sshd insists on this folder when it runs as root.
  if (geteuid() == 0) std::filesystem::create_directories("/run/sshd");
  server_.emplace(ProcessSpec{.words = {"/usr/sbin/sshd", "-D", "-f", server_config}});
  const bool listening = eventually([&] {
    try {
      return static_cast<bool>(connect_tcp(fmt::format("127.0.0.1:{}", port)));
    } catch (const CouldNotTest&) {
      return false;
    }
  });
  if (!listening) throw CouldNotTest("sshd did not start");
}

}  // namespace muster::test
