#include "operator/webhook/review.h"

#include <gmock/gmock.h>

#include "base/bytes/bytes.h"
#include "clients/kube/object.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "support/refusal.h"

namespace muster::webhook {
namespace {

Doc json(const std::string& text) { return parse_json(text, "test"); }

std::string review_of(const std::string& operation, const std::string& kind = "Pod") {
  return R"({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "r1", "namespace": "team",
      "kind": {"kind": ")" +
         kind + R"("}, "operation": ")" + operation + R"(", "object": {"metadata": {"name": "a"}}}})";
}

void label_by_namespace(AdmissionRequest& review) {
  kube::at(review.pod, {"metadata", "labels"}).set("space", review.ns);
}

TEST(JsonPatch, TouchesOnlyWhatDiffersAndEscapesKeys) {
  const Doc patch = json_patch(
      json(R"({"same": [1], "gone": 1, "map": {}, "list": [{"a": 1}, 2], "grown": [1], "was": null})"),
      json(R"({"same": [1], "map": {"a/b~c": 1}, "list": [{"a": 3}, 2], "grown": [0, 1], "was": {}})"));
  EXPECT_EQ(patch,
            json(R"([{"op": "remove", "path": "/gone"}, {"op": "add", "path": "/map/a~1b~0c", "value": 1},
      {"op": "replace", "path": "/list/0/a", "value": 3}, {"op": "replace", "path": "/grown", "value": [0, 1]},
      {"op": "replace", "path": "/was", "value": {}}])"))
      << to_json(patch);
}

TEST(AdmissionRequest, AnswersWithThePatchUnderTheRequestsUid) {
  const AdmissionResponse answer = answer_review(review_of("CREATE"), label_by_namespace);
  const Doc response = json(answer.body)["response"];
  EXPECT_EQ(answer.effect, AdmissionResponse::Effect::kChanged);
  EXPECT_EQ(response["uid"].text(), "r1");
  EXPECT_TRUE(response["allowed"].boolean());
  EXPECT_EQ(json(from_base64(response["patch"].text())),
            json(R"([{"op": "add", "path": "/metadata/labels", "value": {"space": "team"}}])"));
}

TEST(AdmissionRequest, LeavesAllButANewPodAlone) {
  for (const std::string& request : {review_of("UPDATE"), review_of("CREATE", "Binding")}) {
    EXPECT_EQ(json(answer_review(request, label_by_namespace).body)["response"],
              json(R"({"uid": "r1", "allowed": true})"));
  }
}

TEST(AdmissionRequest, DeniesWithTheCause) {
  const AdmissionResponse answer =
      answer_review(review_of("CREATE"), [](AdmissionRequest&) { throw InvalidInput("no such mode"); });
  EXPECT_EQ(json(answer.body)["response"],
            json(R"({"uid": "r1", "allowed": false, "status": {"code": 400, "message": "no such mode"}})"));
}

TEST(AdmissionRequest, RefusesWhatIsNoReview) {
  for (const char* request : {"{}", "[]", R"({"kind": "AdmissionReview"})"})
    EXPECT_EQ(test::refusal([&] { answer_review(request, label_by_namespace); }),
              "the request is no AdmissionReview");
  EXPECT_THROW(answer_review("{", label_by_namespace), InvalidInput);
}

}  // namespace
}  // namespace muster::webhook
