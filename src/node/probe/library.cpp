#include "node/probe/library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "node/probe/failure.h"

namespace muster::probe {

Library::Library(std::string what, const Strings& names) : what_(std::move(what)) {
  Strings reasons;
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    reasons.emplace_back(dlerror());
  }
  throw Failure(Cause::kSetup, fmt::format("cannot load {}: {}", what_, join(reasons, "; ")));
}

void* Library::address_of(const char* name) const { return dlsym(handle_, name); }

void Library::throw_too_old(const char* name) const {
  throw Failure(Cause::kSetup, fmt::format("{} is too old: it lacks {}", what_, name));
}

}  // namespace muster::probe
