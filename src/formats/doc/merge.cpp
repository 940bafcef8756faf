#include "formats/doc/merge.h"

namespace muster {

void merge_into(Doc& target, const Doc& patch) {
  if (!patch.is_object()) {
    target = patch;
    return;
  }
  if (!target.is_object()) target = Doc::object();
  target.set_line(patch.line());
  for (const auto& [key, value] : patch.members()) {
    if (value.is_null()) {
      target.erase(key);
    } else {
      Doc* present = target.find(key);
      merge_into(present != nullptr ? *present : target.add(key, {}), value);
    }
  }
}

Doc only(const Doc& object, std::initializer_list<const char*> keys) {
  Doc kept = Doc::object();
  for (const char* key : keys) {
    if (object.has(key)) kept.add(key, object[key]);
  }
  return kept;
}

}  // namespace muster
