#include "operator/webhook/review.h"

#include "base/bytes/bytes.h"
#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"

namespace muster::webhook {
namespace {

std::string pointer_to(std::string path, std::string_view key) {
  path += '/';
  for (const char letter : key) path += letter == '~' ? "~0" : letter == '/' ? "~1" : std::string(1, letter);
  return path;
}

void add_differences(const Doc& before, const Doc& after, const std::string& path, Doc& patch) {
  if (before == after) return;
  if (before.is_object() && after.is_object()) {
    for (const auto& [key, value] : before.members()) {
      if (!after.has(key)) patch.push(Doc::object({{"op", "remove"}, {"path", pointer_to(path, key)}}));
    }
    for (const auto& [key, value] : after.members()) {
      if (const Doc* earlier = before.find(key)) {
        add_differences(*earlier, value, pointer_to(path, key), patch);
      } else {
        patch.push(Doc::object({{"op", "add"}, {"path", pointer_to(path, key)}, {"value", value}}));
      }
    }
  } else if (before.is_array() && after.is_array() && before.items().size() == after.items().size()) {
    for (size_t i = 0; i < after.items().size(); ++i)
      add_differences(before.items()[i], after.items()[i], pointer_to(path, std::to_string(i)), patch);
  } else {
    patch.push(Doc::object({{"op", "replace"}, {"path", path}, {"value", after}}));
  }
}

AdmissionResponse::Effect decide(const Doc& request, const Mutation& mutation, Doc& response) {
  if (request["operation"].text() != "CREATE" || request["kind"]["kind"].text() != "Pod" ||
      !request["object"].is_object())
    return AdmissionResponse::Effect::kUnchanged;
  AdmissionRequest review{
      .uid = request["uid"].text(), .ns = request["namespace"].text(), .pod = request["object"]};
  try {
    mutation(review);
  } catch (const InvalidInput& error) {
    response.set("allowed", false);
    response.add("status", Doc::object({{"code", 400}, {"message", error.what()}}));
    return AdmissionResponse::Effect::kDenied;
  }
  if (!review.warnings.empty()) response.add("warnings", to_doc(review.warnings));
  const Doc patch = json_patch(request["object"], review.pod);
  if (patch.items().empty()) return AdmissionResponse::Effect::kUnchanged;
  response.add("patchType", "JSONPatch");
  response.add("patch", to_base64(to_json(patch)));
  return AdmissionResponse::Effect::kChanged;
}

}  // namespace

Doc json_patch(const Doc& before, const Doc& after) {
  Doc patch = Doc::array();
  add_differences(before, after, "", patch);
  return patch;
}

AdmissionResponse answer_review(std::string_view request, const Mutation& mutation) {
  const Doc review = parse_json(request, "the request");
  if (review["kind"].text() != "AdmissionReview" || !review["request"]["uid"].is_string())
    throw InvalidInput("the request is no AdmissionReview");
  Doc reply = Doc::object({{"apiVersion", review["apiVersion"]}, {"kind", review["kind"]}});
  Doc& response = reply.add("response", Doc::object({{"uid", review["request"]["uid"]}, {"allowed", true}}));
  const AdmissionResponse::Effect effect = decide(review["request"], mutation, response);
  return {effect, to_json(reply)};
}

}  // namespace muster::webhook
