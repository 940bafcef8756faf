#pragma once

#include <type_traits>

// For the lists of F(member, symbol, type) in the *_api.h headers. Loading needs a Library `library`.

#define MUSTER_DECLARE_FUNCTION(member, symbol, ...) std::add_pointer_t<__VA_ARGS__> member = nullptr;
#define MUSTER_REQUIRE_FUNCTION(member, symbol, ...) library.require(#symbol, member);
#define MUSTER_FIND_FUNCTION(member, symbol, ...) library.find(#symbol, member);
