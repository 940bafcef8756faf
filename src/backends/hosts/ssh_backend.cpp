#include "backends/hosts/ssh_backend.h"

#include <fmt/core.h>

#include "backends/common/bare_command.h"
#include "backends/common/probe_files.h"
#include "backends/hosts/host_backend.h"
#include "base/error.h"
#include "base/shell_words.h"
#include "model/cluster/inventory.h"

namespace muster {
namespace {

/// $1 is the folder to work in, $2 the size of the archive on standard input, $3 the node's name. It is one
/// line without `!`, since it passes through the user's login shell, which may be csh.
constexpr const char* kStageAndRun =
    R"(d=$(mktemp -d "${1:-${TMPDIR:-/tmp}}/muster.XXXXXX") || exit; trap 'rm -rf "$d"' EXIT; )"
    R"(trap exit HUP PIPE TERM; head -c "$2" | tar -xzomf - -C "$d" && "$d/muster-probe" agent --node "$3")";

class SshBackend final : public HostBackend {
 public:
  explicit SshBackend(const BackendConfig& config) : HostBackend(config) {}

  bool surveys_nodes() const override { return true; }
  Cluster inventory() override { return read_inventory(config().inventory, config().inventory_source); }

 private:
  LauncherSpec launcher_for(const std::string& node) override {
    if (archive_.empty()) archive_ = pack_probe(config().probe_dir);
    return {.words = on_node(node, {"sh", "-c", kStageAndRun, "muster", config().remote_dir,
                                    std::to_string(archive_.size()), node}),
            .upload = archive_};
  }

  Strings on_node(const std::string& node, const Strings& words) const override {
    // ssh keeps the first value that it is given for an option, so the user's come before these.
    Strings command = config().ssh;
    command.insert(command.end(), {"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=20", "-o",
                                   "ServerAliveInterval=15", "--", node, shell_quote(words)});
    return command;
  }

  Strings mpi_placement(const Launch& launch) const override {
    Strings slots;
    for (const std::string& node : launch.nodes)
      slots.push_back(fmt::format("{}:{}", node, launch.command->ranks_per_node));
    return {"--host", join(slots, ",")};
  }

  std::string address_of(const std::string& node) const override { return host_of(node); }

  Environment default_variables() const override { return own_network_variables(); }

  std::string archive_;
};

}  // namespace

std::unique_ptr<Backend> make_ssh_backend(const BackendConfig& config) {
  if (config.ssh.empty() || !find_program(config.ssh[0])) {
    throw InvalidInput("the ssh backend needs the program '{}', which is not installed",
                       join(config.ssh, " "));
  }
  return std::make_unique<SshBackend>(config);
}

}  // namespace muster
