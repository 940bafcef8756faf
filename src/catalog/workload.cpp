#include "catalog/workload.h"

#include <algorithm>

#include "catalog/template.h"

namespace muster {

Command make_command(const Workload& workload, const JobShape& shape) {
  Doc values = workload.variables;
  values.set("nodes", shape.nodes);
  if (shape.mnnvl) values.set("enableMNNVL", *shape.mnnvl);
  if (shape.duration) values.set("duration", format_duration(*shape.duration));
  const TemplateScope scope(values);
  const auto gpus = static_cast<int>(values["gpusPerNode"].integer());

  Command command{.launch = workload.launch,
                  .words = scope.expand_words(workload.command),
                  .ranks_per_node = workload.device == Device::kCpu ? 1 : std::max(gpus, 1),
                  .image = workload.image,
                  .mpirun = scope.expand(workload.mpirun),
                  .mpi_args = scope.expand_words(workload.mpi_args),
                  .config = workload.config,
                  .mounts = workload.mounts};
  for (const auto& [name, value] : workload.env) command.env[name] = scope.expand(value);
  if (shape.mnnvl) command.env["NCCL_MNNVL_ENABLE"] = *shape.mnnvl ? "1" : "0";
  if (!shape.test.empty()) {
    command.words = {shape.test, "--device", workload.device == Device::kCpu ? "cpu" : "gpu"};
    if (workload.device != Device::kCpu)
      command.words.insert(command.words.end(), {"--gpus", std::to_string(gpus)});
  }
  return command;
}

}  // namespace muster
