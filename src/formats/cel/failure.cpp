#include "formats/cel/failure.h"

namespace muster::cel {
namespace {

SourceError make_failure(const std::string& message, std::optional<size_t> offset, bool fatal) {
  SourceError failure(message);
  failure.offset = offset;
  failure.fatal = fatal;
  return failure;
}

}  // namespace

void fail(const std::string& message) { throw make_failure(message, std::nullopt, false); }
void fail_at(size_t offset, const std::string& message) { throw make_failure(message, offset, false); }
void fail_limit(const std::string& message) { throw make_failure(message, std::nullopt, true); }

void Budget::refuse() {
  fail_limit("the expression takes too much work or memory: its cost is over the limit of " +
             std::to_string(kMaxCost));
}

}  // namespace muster::cel
