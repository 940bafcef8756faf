// Any file gives documents or an InvalidInput, and a document written as JSON reads back.

#include "base/encoding.h"
#include "base/error.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  std::vector<Doc> documents;
  try {
    documents = parse_documents(normalize_text(std::string(fuzz::as_text(data, size))), "input");
  } catch (const InvalidInput&) {
    return 0;
  }
  for (const Doc& document : documents) {
    const std::string json = to_json(document);
    const Doc again = parse_json(json, "json");
    // Only bytes that are not UTF-8 may change.
    fuzz::require(again == document || json.find("\\ufffd") != std::string::npos, "JSON reads back");
    fuzz::require(parse_json(to_pretty_json(document), "pretty") == again, "indentation changes nothing");
  }
  return 0;
}
