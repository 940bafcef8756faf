#pragma once

#include <string>

#include "base/text.h"

namespace muster::probe {

/// A shared library that is loaded at run time, and never unloaded.
class Library {
 public:
  /// Takes the first of `names` that loads. Throws a Failure of class setup that names `what`.
  Library(std::string what, const Strings& names);

  /// Sets `function`, to null if the library lacks it.
  template <class Function>
  void find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(name));
  }

  /// Throws a Failure of class setup if the library lacks it.
  template <class Function>
  void require(const char* name, Function*& function) const {
    find(name, function);
    if (function == nullptr) throw_too_old(name);
  }

 private:
  void* address_of(const char* name) const;
  [[noreturn]] void throw_too_old(const char* name) const;

  std::string what_;
  void* handle_ = nullptr;
};

}  // namespace muster::probe
