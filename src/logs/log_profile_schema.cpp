#include "logs/log_profile_schema.h"

#include "logs/log_profile.h"

namespace muster {

Schema log_profile_schema() {
  const Schema pattern = Schema::record({
      required_field("regex", Schema::string(), "RE2, with (?P<name>...) groups"),
      {"example", Schema::string(), "A line that must match"},
      {"units", Schema::map(Schema::one_of({"s", "ms", "us"})),
       "By group; durations are otherwise in seconds"},
  });
  std::vector<Schema::Field> patterns;
  for (const std::string& name : all_names<LogEvent>()) patterns.push_back({name, pattern});
  const Schema which_pod = Schema::one_of({"first", "last"});
  const Schema strategy = Schema::record({{"type", Schema::one_of({"Single", "Multi"})},
                                          {"lifecyclePod", which_pod},
                                          {"trainingStepPod", which_pod},
                                          {"replicatedJobName", Schema::string()}});
  return Schema::record({
      required_field("timestamp",
                     Schema::record({required_field("layout", Schema::string(),
                                                    "How the log would write 2006-01-02 15:04:05")})),
      {"containerName", Schema::string(), "Accepted and unused: the workload's container is read"},
      {"warmupSteps", Schema::integer(0), "Steps that do not count towards the averages"},
      {"logInterval", Schema::integer(0), "Steps that are no multiple of it are dropped"},
      {"workerStrategy", strategy, "Accepted and unused: every worker's output is read"},
      required_field("patterns", Schema::record(std::move(patterns)), "The lines that mean something"),
  });
}

}  // namespace muster
