#pragma once

#include <string>
#include <vector>

#include "features/conformance/record.h"
#include "features/conformance/sizing.h"

namespace muster::conformance {

/// On each member. Its value is the gang's name.
inline constexpr const char* kMemberLabel = "muster.dev/conformance-gang";

/// One gang to submit to Kubernetes, whichever scheduler is to see it.
struct TestGang {
  std::string ns;
  std::string name;
  int64_t size = 2;
  Room member = kSmallMember;
  /// How many members there was room for, in one that cannot fit.
  int64_t fit = 0;
  /// The only nodes that it may use. Empty for any.
  Strings nodes;

  std::string image;
  Strings pull_secrets;
  /// As a pod has them.
  Doc tolerations;
  std::string priority_class;
  std::string scheduler_name;
  /// The served version of the scheduler's kind of group.
  std::string group_version;
  std::string queue;
  std::string queue_label;
  /// Cut it into a leader and workers, which must start together.
  bool subgroups = false;
};

/// A member's metadata and spec, with nothing yet that makes it one of a gang.
Doc member_template(const TestGang& gang);
/// The pods NAME-0, NAME-1 and so on.
std::vector<Doc> members_from(const TestGang& gang, const Doc& pod_template);

/// How a stored member differs from the template in what keeps its gang from fitting. Empty if it does not.
std::string alteration_of(const Doc& pod, const TestGang& gang);

/// It has a node, or has run.
bool has_started(const Doc& pod);
MemberState describe_member(const Doc& pod);

}  // namespace muster::conformance
