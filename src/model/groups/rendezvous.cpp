#include "model/groups/rendezvous.h"

#include "model/groups/command_words.h"
#include "model/groups/group_tree.h"

namespace muster {

std::optional<int> small_count(const std::optional<std::string>& text) {
  const int64_t number = text ? parse_int(trim(*text)).value_or(-1) : -1;
  return number < 0 || number > kMaxWorldSize ? std::nullopt : std::optional(static_cast<int>(number));
}

std::optional<int> Rendezvous::node_count() const {
  if (!nodes) return std::nullopt;
  const std::vector<std::string_view> bounds = split(*nodes, ':');
  return bounds.front() == bounds.back() ? small_count(std::string(bounds.front())) : std::nullopt;
}

Rendezvous rendezvous_of_pod(const Doc& pod) {
  for (const Doc& container : pod["spec"]["containers"].items()) {
    const Environment env = variables_of_container(container, pod);
    const CommandWords command(words_of_container(container), env);
    const auto setting = [&](const Strings& flags, const Strings& variables) {
      std::optional<std::string> value = command.value_of(flags);
      for (const std::string& variable : variables) {
        if (!value && env.contains(variable)) value = env.at(variable);
      }
      return value;
    };
    Rendezvous said{.nodes = setting({"--nnodes", "--num-machines"}, {"PET_NNODES"}),
                    .node_rank = setting({"--node-rank", "--machine-rank"}, {"PET_NODE_RANK", "NODE_RANK"}),
                    .processes = setting({"--nproc-per-node"}, {"PET_NPROC_PER_NODE"}),
                    .backend = setting({"--rdzv-backend"}, {"PET_RDZV_BACKEND"})};
    if (command.has_flag("--standalone")) said.nodes = "1";
    if (said.nodes || said.node_rank || said.processes || said.backend) return said;
  }
  return {};
}

}  // namespace muster
