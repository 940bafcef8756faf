#pragma once

#include <vector>

#include "features/nvlink/model/domain.h"

// The cables of a modelled domain. A GPU's links go to the switch chips in turn, several to each, and a
// chip's ports go to the GPUs in turn.

namespace muster::nvlink {

struct SwitchPort {
  int switch_id = 0;
  int number = 0;
  /// The GPU's position in the domain, and its link.
  size_t gpu = 0;
  int link = 0;
  bool up = false;
};

int ports_per_switch(const NvlinkDomain& domain);
SwitchPort port_at(const NvlinkDomain& domain, int switch_id, int number);
/// By switch and number. An observed domain has none.
std::vector<SwitchPort> ports_of(const NvlinkDomain& domain);
int ports_up(const NvlinkDomain& domain, int switch_id);
/// The name of the tray that holds a chip.
std::string switch_tray(const NvlinkDomain& domain, int switch_id);

/// Sets a GPU's health, and its problem, by its links.
void judge_links(DomainGpu& gpu);
/// Then judges the GPU. False if the link was in that state already.
bool set_link(DomainGpu& gpu, int link, bool up);

}  // namespace muster::nvlink
