
#include <cmath>
#include <limits>

#include "base/bytes/bytes.h"
#include "base/error.h"
#include "formats/cel/print.h"
#include "formats/cel/value.h"

namespace muster::cel {
namespace {

Doc unsigned_to_doc(uint64_t number) {
  if (number <= std::numeric_limits<int64_t>::max()) return number;
  // No integer of a Doc holds it, but the spelling keeps every digit.
  Doc doc(static_cast<double>(number));
  doc.set_spelling(std::to_string(number));
  return doc;
}

Doc map_to_doc(const Value& map) {
  Doc object = Doc::object();
  for (const auto& [key, value] : map.entries()) {
    std::string name = print(key);
    if (!key.is(Kind::kString) && map.find(name) != nullptr)
      throw InvalidInput("JSON cannot tell the map keys {0} and '{0}' apart", name);
    object.add(std::move(name), value.to_doc());
  }
  return object;
}

}  // namespace

Value Value::from_doc(const Doc& doc) {
  switch (doc.type()) {
    case Doc::Type::kNull:
      break;
    case Doc::Type::kBool:
      return doc.boolean();
    case Doc::Type::kInt:
      return doc.integer();
    case Doc::Type::kDouble:
      return doc.number();
    case Doc::Type::kString:
      return doc.text();
    case Doc::Type::kArray: {
      List list;
      list.reserve(doc.items().size());
      for (const Doc& item : doc.items()) list.push_back(from_doc(item));
      return list;
    }
    case Doc::Type::kObject: {
      Entries members;
      members.reserve(doc.members().size());
      for (const auto& [key, value] : doc.members()) members.push_back({key, from_doc(value)});
      return map(std::move(members));
    }
  }
  return {};
}

Doc Value::to_doc() const {
  switch (kind_) {
    case Kind::kNull:
      return {};
    case Kind::kBool:
      return boolean();
    case Kind::kInt:
      return integer();
    case Kind::kUint:
      return unsigned_to_doc(bits_);
    case Kind::kDouble:
      return std::isfinite(number()) ? Doc(number()) : Doc(print(*this));
    case Kind::kBytes:
      return to_base64(text());
    case Kind::kList: {
      Doc array = Doc::array();
      for (const Value& item : items()) array.push(item.to_doc());
      return array;
    }
    case Kind::kMap:
      return map_to_doc(*this);
    case Kind::kOptional:
      return content() != nullptr ? content()->to_doc() : Doc();
    default:
      return print(*this);
  }
}

}  // namespace muster::cel
