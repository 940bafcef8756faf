#include "formats/cel/threshold.h"

namespace muster {

Threshold::Threshold(const std::string& expression)
    : program_(cel::Program::compile(expression, {"value", "median", "best"})) {
  // Trials across the range find type errors now, also behind && and ||, and not after an hour's run.
  for (const double trial : {1.5, 1500.5, 1.5e9}) holds(trial, {.median = trial, .best = trial});
}

bool Threshold::holds(double value, PeerFigures peers) const {
  const cel::Value result =
      program_.evaluate({{"value", value}, {"median", peers.median}, {"best", peers.best}});
  if (const auto verdict = result.as_bool()) return *verdict;
  throw InvalidInput("'{}' gives {} {}, not true or false; write it like \"value >= 900\"", expression(),
                     result.type_name() == "int" ? "an" : "a", result.type_name());
}

}  // namespace muster
