// What a host prints of its GPUs, and how people write GPUs, are read or refused.

#include "base/error.h"
#include "features/nvlink/model/hosts.h"
#include "features/nvlink/model/members.h"
#include "features/nvlink/model/reading.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  using namespace muster::nvlink;
  const std::string_view input = fuzz::as_text(data, size);
  std::vector<PartitionMember> members;
  try {
    members = parse_members({std::string(input)});
  } catch (const InvalidInput&) {
    members.clear();
  }
  if (!members.empty() && !members[0].gpus.empty())
    fuzz::require(parse_numbers(format_numbers(members[0].gpus)) == members[0].gpus, "numbers read back");

  HostReading reading;
  try {
    for (const std::string_view text : split(input, '\f')) reading = read_host("n1", text, reading);
  } catch (const InvalidInput&) {
    return 0;
  }
  Snapshot snapshot;
  set_observed(snapshot, {{"n1", reading}});
  fuzz::require(hosts_of(snapshot).size() == 1, "a host stands once");
  return 0;
}
