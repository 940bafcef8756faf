#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/units.h"
#include "clients/kube/kind.h"

namespace muster::kube {

struct Request {
  std::string method = "GET";
  std::string path;
  /// Not yet escaped. An empty value is left out.
  std::map<std::string, std::string> query;
  std::string body;
  std::string content_type = "application/json";
};

/// The path of an object, of its subresource `part`, or with no name of its collection. Names are escaped.
std::string path_of(const Kind& kind, const Key& key, std::string_view part = {});

/// The API server refused a call, or could not be reached.
struct ApiError : CouldNotTest {
  ApiError(int code, std::string status_reason, const std::string& message)
      : CouldNotTest(message), status(code), reason(std::move(status_reason)) {}

  /// The HTTP status; 0 if there was no answer.
  int status;
  /// The server's, such as AlreadyExists or Conflict. With no answer: Unreachable, Untrusted or Stopped.
  std::string reason;
  /// How long the server asked us to stay away.
  Duration retry_after{};

  bool not_found() const { return status == 404; }
  bool conflict() const { return status == 409; }
  /// The same call may succeed later.
  bool transient() const { return status == 429 || status >= 500 || reason == "Unreachable"; }
};

}  // namespace muster::kube
