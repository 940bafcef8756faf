#include "backend/hosts/ssh_backend.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "backend/common/bare_command.h"
#include "backend/hosts/host_backend.h"
#include "base/error.h"
#include "base/shell_words.h"
#include "cluster/inventory.h"

namespace muster {
namespace {

/// $1 is the folder to work in, $2 the size of the archive on standard input, $3 the node's name. It is one
/// line without `!`, since it passes through the user's login shell, which may be csh.
constexpr const char* kStageAndRun =
    R"(d=$(mktemp -d "${1:-${TMPDIR:-/tmp}}/muster.XXXXXX") || exit; trap 'rm -rf "$d"' EXIT; )"
    R"(trap exit HUP PIPE TERM; head -c "$2" | tar -xzomf - -C "$d" && "$d/muster-probe" agent --node "$3")";

std::string pack_probe(const std::string& folder) {
  const std::filesystem::path home = std::filesystem::path(find_probe(folder)).parent_path();
  Strings words = {"tar", "-I", "gzip -1", "-chf", "-", "-C", home, "muster-probe"};
  if (std::filesystem::exists(home / "muster-probe-cpu")) words.emplace_back("muster-probe-cpu");
  ProcessResult packed = run_process({.words = words}, std::chrono::minutes(2));
  if (!packed.status.ok())
    throw CouldNotTest(
        fmt::format("cannot pack the probe: tar {}: {}", packed.status.describe(), trim(packed.errors)));
  return std::move(packed.output);
}

class SshBackend final : public HostBackend {
 public:
  explicit SshBackend(const BackendConfig& config) : HostBackend(config) {}

  bool surveys_nodes() const override { return true; }
  Cluster inventory() override { return read_inventory(config().inventory, config().inventory_source); }

 private:
  CarrierSpec carrier_for(const std::string& node) override {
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

  /// The network settings of muster's own environment travel with it, as they do under srun.
  Environment default_variables() const override {
    Environment env;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      const size_t equals = text.find('=');
      const bool travels =
          text.starts_with("NCCL_") || text.starts_with("GLOO_") || text.starts_with("MUSTER_PROBE_");
      if (travels && equals != std::string_view::npos)
        env.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return env;
  }

  std::string archive_;
};

}  // namespace

std::unique_ptr<Backend> make_ssh_backend(const BackendConfig& config) {
  if (config.ssh.empty() || !find_program(config.ssh[0])) {
    throw InvalidInput(
        fmt::format("the ssh backend needs the program '{}', which is not installed", join(config.ssh, " ")));
  }
  return std::make_unique<SshBackend>(config);
}

}  // namespace muster
