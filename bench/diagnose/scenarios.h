#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "base/text.h"

namespace muster::bench {

/// A simulated cluster in the making, with the answer that a diagnosis should give.
class Setting {
 public:
  Setting(const std::string& scenario, int rack_count, uint64_t seed);

  std::string description() const;
  int nodes() const { return racks * nodes_per_rack; }
  /// Uniform between the bounds, as a fault's `factor` field.
  std::string factor(double least, double most);

  /// Plants `fault`, a kind and its further fields, on a node that has none yet, among the first `among`.
  void on_node(const std::string& fault, int among = 0);
  void on_pair(const std::string& fault);
  /// `tier` is leaf or spine.
  void on_switch(const std::string& fault, const std::string& tier);

  Random random;
  int racks;
  int nodes_per_rack = 16;
  double noise = 0.015;
  double hiccups = 0.01;
  /// Further fields of the SimulatedCluster, and options of the diagnosis.
  std::string fields;
  std::string options;
  std::string tiers = "[{}, {children: 4}]";
  std::set<std::string> planted;

 private:
  std::string unused_name(const char* format, int among);

  uint64_t seed_;
  Strings faults_;
};

struct Scenario {
  std::string name;
  /// Scenarios of one suite are summed up together.
  std::string suite;
  void (*plant)(Setting&);
};

const std::vector<Scenario>& scenarios();

}  // namespace muster::bench
