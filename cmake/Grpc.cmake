# gRPC, protobuf and Abseil are linked statically. As some forty shared libraries they would more than double the time
# that every muster command takes to start.

# muster_archives(TARGET NAME...) makes TARGET from static libraries that may need one another in any order.
function(muster_archives target)
  set(archives)
  foreach(name IN LISTS ARGN)
    find_library(STATIC_${name} lib${name}.a REQUIRED)
    list(APPEND archives "${STATIC_${name}}")
  endforeach()
  list(JOIN archives "," archives)
  add_library(${target} INTERFACE IMPORTED)
  target_link_libraries(${target} INTERFACE "$<LINK_GROUP:RESCAN,${archives}>")
endfunction()

pkg_check_modules(GRPC REQUIRED grpc++)
set(abseil_parts ${GRPC_STATIC_LIBRARIES})
list(FILTER abseil_parts INCLUDE REGEX "^absl_")
list(REMOVE_DUPLICATES abseil_parts)
muster_archives(muster::abseil ${abseil_parts})

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
muster_archives(muster::grpc grpc++_reflection grpc++ grpc gpr upb address_sorting cares protobuf)
target_link_libraries(muster::grpc INTERFACE muster::abseil PkgConfig::RE2 OpenSSL::SSL ZLIB::ZLIB Threads::Threads)

find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
# All generated headers, which clang-tidy needs.
add_custom_target(protos)

# muster_proto(NAME FILE)
# Makes muster::NAME, the messages and services of proto/FILE. For a/b.proto, include <a/b.grpc.pb.h>, or <a/b.pb.h> for
# the messages alone.
function(muster_proto name file)
  set(folder "${PROJECT_BINARY_DIR}/generated")
  string(REGEX REPLACE "\\.proto$" "" stem "${folder}/${file}")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${stem}.pb.cc" "${stem}.pb.h" "${stem}.grpc.pb.cc" "${stem}.grpc.pb.h"
    COMMAND "${PROTOC}" "--proto_path=${PROJECT_SOURCE_DIR}/proto" "--cpp_out=${folder}" "--grpc_out=${folder}"
            "--plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}" "${file}"
    DEPENDS "${PROJECT_SOURCE_DIR}/proto/${file}")
  add_custom_target(${name}_sources DEPENDS "${stem}.pb.h")
  add_dependencies(protos ${name}_sources)

  add_library(muster_${name} STATIC "${stem}.pb.cc" "${stem}.grpc.pb.cc")
  add_library(muster::${name} ALIAS muster_${name})
  add_dependencies(muster_${name} ${name}_sources)
  set_target_properties(muster_${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(muster_${name} PRIVATE -w -O1)
  target_include_directories(muster_${name} SYSTEM PUBLIC "${folder}")
  target_link_libraries(muster_${name} PUBLIC muster::grpc)
endfunction()
