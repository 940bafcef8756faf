#include "support/nvsentinel/connector_double.h"

#include <fmt/core.h>
#include <google/protobuf/unknown_field_set.h>
#include <grpcpp/server_builder.h>
#include <nvsentinel/connector.grpc.pb.h>

#include <mutex>

namespace muster::test {
namespace {

std::string numbered_fields(const std::string& bytes, bool is_event) {
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(bytes);
  Strings words;
  for (int i = 0; i < fields.field_count(); ++i) {
    const auto& field = fields.field(i);
    if (is_event && field.number() == 12) continue;
    const bool nested = is_event && field.number() >= 10 && field.number() != 13;
    const std::string value = field.type() == google::protobuf::UnknownField::TYPE_VARINT
                                  ? std::to_string(field.varint())
                              : nested ? "{" + numbered_fields(field.length_delimited(), false) + "}"
                                       : field.length_delimited();
    words.push_back(fmt::format("{}={}", field.number(), value));
  }
  return join(words, " ");
}

}  // namespace

struct ConnectorDouble::State : datamodels::PlatformConnector::Service {
  std::string token;
  std::mutex mutex;
  Strings events;
  std::unique_ptr<grpc::Server> server;

  grpc::Status HealthEventOccurredV1(grpc::ServerContext* call, const datamodels::Batch* batch,
                                     datamodels::Accepted* /*reply*/) override {
    const auto given = call->client_metadata().find("authorization");
    if (!token.empty() && (given == call->client_metadata().end() || given->second != "Bearer " + token))
      return {grpc::PERMISSION_DENIED, "not your node"};
    const std::scoped_lock lock(mutex);
    for (const auto& event : batch->events())
      events.push_back(numbered_fields(event.SerializeAsString(), true));
    return grpc::Status::OK;
  }
};

ConnectorDouble::ConnectorDouble(const std::string& socket, const std::string& token)
    : state_(std::make_unique<State>()) {
  state_->token = token;
  state_->server = grpc::ServerBuilder()
                       .AddListeningPort("unix://" + socket, grpc::InsecureServerCredentials())
                       .RegisterService(state_.get())
                       .BuildAndStart();
}

ConnectorDouble::~ConnectorDouble() { state_->server->Shutdown(); }

Strings ConnectorDouble::events() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->events;
}

}  // namespace muster::test
