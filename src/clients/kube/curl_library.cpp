#include "clients/kube/curl_library.h"

#include <dlfcn.h>

#include <string>

#include "base/error.h"

namespace muster::kube {
namespace {

CurlLibrary load_curl() {
  void* library = dlopen("libcurl.so.4", RTLD_LAZY);
  if (library == nullptr) throw CouldNotTest(std::string("Kubernetes needs libcurl: ") + dlerror());
  const auto bind = [&]<class Function>(Function& function, const std::string& name) {
    function = reinterpret_cast<Function>(dlsym(library, ("curl_" + name).c_str()));
    if (function == nullptr) throw CouldNotTest("Kubernetes needs libcurl 7.77 or later");
  };
  CurlLibrary loaded{};
  bind(loaded.easy_init, "easy_init");
  bind(loaded.easy_cleanup, "easy_cleanup");
  bind(loaded.easy_reset, "easy_reset");
  bind(loaded.easy_setopt, "easy_setopt");
  bind(loaded.easy_getinfo, "easy_getinfo");
  bind(loaded.easy_strerror, "easy_strerror");
  bind(loaded.multi_init, "multi_init");
  bind(loaded.multi_cleanup, "multi_cleanup");
  bind(loaded.multi_add_handle, "multi_add_handle");
  bind(loaded.multi_remove_handle, "multi_remove_handle");
  bind(loaded.multi_perform, "multi_perform");
  bind(loaded.multi_poll, "multi_poll");
  bind(loaded.multi_wakeup, "multi_wakeup");
  bind(loaded.multi_info_read, "multi_info_read");
  bind(loaded.slist_append, "slist_append");
  bind(loaded.slist_free_all, "slist_free_all");
  decltype(&curl_global_init) initialize = nullptr;
  bind(initialize, "global_init");
  if (initialize(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw CouldNotTest("libcurl cannot start");
  return loaded;
}

}  // namespace

const CurlLibrary& curl() {
  static const CurlLibrary library = load_curl();
  return library;
}

}  // namespace muster::kube
