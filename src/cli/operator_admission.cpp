
#include "cli/operator_parts.h"
#include "operator/gate/enrolment.h"
#include "operator/preflight/check_settings.h"
#include "operator/preflight/delivery.h"
#include "operator/preflight/object_cache.h"
#include "operator/webhook/webhook.h"

namespace muster::cli {
namespace {

preflight::DeliverySettings delivery_settings(const Arguments& arguments) {
  preflight::DeliverySettings settings{.connector = handoff_settings(arguments).connector};
  preflight::InjectionSettings& injection = settings.injection;
  injection.image = {arguments.value("--preflight-image"),
                     arguments.value("--preflight-pull-policy", "IfNotPresent"),
                     arguments.all("--preflight-pull-secret")};
  if (split_words(injection.image.name) != std::vector<std::string_view>{injection.image.name})
    throw InvalidInput("--preflight-image needs the name of an image");
  if (arguments.has("--preflight-gpu-resource"))
    injection.gpus.resources = arguments.all("--preflight-gpu-resource");
  if (arguments.has("--preflight-gpu-class"))
    injection.gpus.device_classes = arguments.all("--preflight-gpu-class");
  injection.mandatory = arguments.has("--preflight-mandatory");
  if (injection.mandatory) injection.defaults = preflight::mandatory_settings();
  std::string flag = "--preflight-default";
  try {
    for (const std::string& assignment : arguments.all(flag))
      preflight::add_setting(injection.defaults, assignment);
    flag = "--preflight-pull-patience";
    if (arguments.has(flag)) settings.pull_patience = parse_duration(arguments.value(flag));
  } catch (const InvalidInput& error) {
    throw InvalidInput(flag + ": " + error.what());
  }
  return settings;
}

void add_admission(kube::Manager& manager, const Arguments& arguments) {
  for (const std::string& flag : arguments.names()) {
    for (const std::string needed : {"--preflight-image", "--webhook-listen"}) {
      if (flag.starts_with(needed.substr(0, needed.rfind('-') + 1)) && !arguments.has(needed))
        throw InvalidInput("{} needs {}", flag, needed);
    }
  }
  std::map<std::string, webhook::Mutation> mutations;
  if (arguments.has("--preflight-image"))
    mutations["preflight"] = preflight::add_delivery(manager, delivery_settings(arguments));
  auto& launchers = manager.keep<preflight::ObjectCache>(manager.client().with_patience({}));
  mutations["placement"] = [&launchers, &manager](webhook::AdmissionRequest& review) {
    // Nobody would take the gate off again.
    if (!manager.serves(review.ns)) throw InvalidInput(kube::ServedNamespaces::advice(review.ns));
    gate::enrol(review.pod, review.uid, launchers.in(review.ns));
  };
  if (arguments.has("--webhook-listen"))
    webhook::serve_webhook(
        manager, {arguments.value("--webhook-listen"), arguments.value("--webhook-name", "muster-webhook")},
        std::move(mutations));
}

}  // namespace

OperatorPart admission_part() {
  using enum Parameter::Takes;
  constexpr const char* kHeading = "Webhook and preflight";
  return {
      {{"--webhook-listen", kOneValue, "ADDR", "Serve the admission webhook, as on :9443", kHeading},
       {"--webhook-name", kOneValue, "NAME",
        "Its MutatingWebhookConfiguration, and its certificate's Secret. Default: muster-webhook", kHeading},
       {"--preflight-image", kOneValue, "IMAGE",
        "Check gangs before they start, with the probe in this image", kHeading},
       {"--preflight-pull-policy",
        kOneValue,
        "POLICY",
        "Default: IfNotPresent",
        kHeading,
        {"Always", "IfNotPresent", "Never"}},
       {"--preflight-pull-secret", kManyValues, "NAME", "A Secret for it, in each tenant's namespace",
        kHeading},
       {"--preflight-pull-patience", kOneValue, "DURATION",
        "How long a pod waits for it before it starts unchecked. Default: 2m", kHeading},
       {"--preflight-default", kManyValues, "NAME=VALUE",
        "A setting for pods that do not say, such as mode=observe", kHeading},
       {"--preflight-mandatory", kNothing, "", "Pods can neither opt out nor change a setting", kHeading},
       {"--preflight-gpu-resource", kManyValues, "NAME", "What pods call a GPU. Default: nvidia.com/gpu",
        kHeading},
       {"--preflight-gpu-class", kManyValues, "NAME",
        "The DeviceClass of claimed GPUs. Default: gpu.nvidia.com", kHeading}},
      add_admission};
}

}  // namespace muster::cli
