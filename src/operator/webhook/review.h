#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "formats/doc/doc.h"

namespace muster::webhook {

/// A pod that is about to be created.
struct AdmissionRequest {
  /// Of this request, and so of this pod, which may have no name yet.
  std::string uid;
  std::string ns;
  Doc pod;
  /// kubectl shows them to whoever creates the pod.
  Strings warnings;
};

/// Edits `review.pod`, and changes nothing when given its own result. It runs on several threads at once, and
/// writes nothing elsewhere, since the request may be a dry run. InvalidInput denies the pod.
using Mutation = std::function<void(AdmissionRequest& review)>;

struct AdmissionResponse {
  enum class Effect { kUnchanged, kChanged, kDenied };
  Effect effect = Effect::kUnchanged;
  /// An AdmissionReview, as JSON.
  std::string body;
};

/// Anything but the creation of a pod is admitted as it is. Throws InvalidInput if `request` is no
/// AdmissionReview, and passes on what else `mutation` throws.
AdmissionResponse answer_review(std::string_view request, const Mutation& mutation);

/// The RFC 6902 operations that turn `before` into `after`.
Doc json_patch(const Doc& before, const Doc& after);

}  // namespace muster::webhook
