// What sinfo and squeue print is read, or is a reason why nothing could be tested.

#include "base/error.h"
#include "clients/slurm/jobs.h"
#include "clients/slurm/nodes.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  const std::string_view text = fuzz::as_text(data, size);
  try {
    if (text.starts_with('7')) {
      slurm::parse_job(text, "7");
    } else if (text.starts_with('9')) {
      slurm::rival_in(text, {.nodes = {"n1"}, .partitions = {"gpu"}});
    } else {
      for (const auto& [name, info] : slurm::parse_nodes(text).nodes)
        fuzz::require(slurm::to_node(name, info).name == name, "a node keeps its name");
    }
  } catch (const CouldNotTest&) {
    return 0;
  }
  return 0;
}
