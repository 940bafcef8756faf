// Reads a layout from a workload's command line. It never guesses: a size that it cannot read gives no
// layout.

#include "model/groups/command_words.h"
#include "model/groups/layout.h"

namespace muster {
namespace {

struct SizeFlag {
  const char* setting;
  Strings spellings;
};

/// Null if a size cannot be read.
Doc sizes_of(const CommandWords& command, const char* framework, const std::vector<SizeFlag>& flags) {
  Doc spec = Doc::object({{"framework", framework}});
  for (const auto& [setting, spellings] : flags) {
    const std::optional<std::string> text = command.value_of(spellings);
    if (text && !parse_int(*text)) return {};
    if (text) spec.add(setting, *parse_int(*text));
  }
  return spec;
}

void note_switch(Doc& spec, bool given, const char* setting, Doc value) {
  if (given && !spec.is_null()) spec.add(setting, std::move(value));
}

Doc spec_of_command(const CommandWords& command) {
  const SizeFlag tp = {"tp", {"--tensor-model-parallel-size"}};
  const SizeFlag pp = {"pp", {"--pipeline-model-parallel-size"}};
  Doc spec;
  if (command.mentions("--parallelism.")) {
    spec = sizes_of(command, "torchtitan",
                    {{"tp", {"--parallelism.tensor-parallel-degree"}},
                     {"cp", {"--parallelism.context-parallel-degree"}},
                     {"pp", {"--parallelism.pipeline-parallel-degree"}},
                     {"ep", {"--parallelism.expert-parallel-degree"}},
                     {"etp", {"--parallelism.expert-tensor-parallel-degree"}},
                     {"dpShard", {"--parallelism.data-parallel-shard-degree"}},
                     {"dpReplicate", {"--parallelism.data-parallel-replicate-degree"}}});
  } else if (command.has_flag("--deepspeed") && command.mentions("-parallel-size")) {
    spec = sizes_of(command, "deepspeed", {tp, pp, {"ep", {"--moe-expert-parallel-size"}}});
  } else if (command.mentions("-model-parallel-size") || command.has_flag("--context-parallel-size")) {
    spec = sizes_of(command, "megatron",
                    {tp,
                     pp,
                     {"cp", {"--context-parallel-size"}},
                     {"ep", {"--expert-model-parallel-size"}},
                     {"etp", {"--expert-tensor-parallel-size"}}});
    note_switch(spec, command.has_flag("--use-tp-pp-dp-mapping"), "order", "tp-cp-ep-pp-dp");
  } else if (command.mentions("vllm")) {
    spec = sizes_of(command, "vllm",
                    {{"tp", {"--tensor-parallel-size", "-tp"}},
                     {"pp", {"--pipeline-parallel-size", "-pp"}},
                     {"dp", {"--data-parallel-size", "-dp"}},
                     {"pcp", {"--prefill-context-parallel-size", "-pcp"}},
                     {"dcp", {"--decode-context-parallel-size", "-dcp"}}});
    note_switch(spec, command.has_flag("--enable-expert-parallel") || command.has_flag("-ep"),
                "expertParallel", true);
  }
  // With no size on the command line, they are in a file that cannot be read from here.
  return spec.members().size() > 1 ? spec : Doc();
}

}  // namespace

std::optional<JobLayout> layout_of_command(const Strings& words, const Environment& env) {
  Doc spec = spec_of_command(CommandWords(words, env));
  if (spec.is_null()) return std::nullopt;
  return check_layout(std::move(spec), "the workload's command line");
}

}  // namespace muster
