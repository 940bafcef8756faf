add_executable(muster-preflight main.cpp)
set_target_properties(muster-preflight PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" UNITY_BUILD OFF)
add_dependencies(muster-preflight muster-probe)

set(uses muster::preflight)
if(MUSTER_SANITIZE OR MUSTER_FUZZ)
  target_link_libraries(muster-preflight PRIVATE ${uses} fmt::fmt)
  return()
endif()

# It runs in the job's image, and a job whose init container cannot start is stranded. So it needs no library at all:
# where even the probe cannot start, it says so and lets the job go on. Our own archives are named by their files, since
# as targets they would bring shared libraries with them.
set(archives)
while(uses)
  list(POP_FRONT uses target)
  string(REGEX REPLACE "^muster::" "muster_" target "${target}")
  if(NOT target MATCHES "^muster_" OR NOT TARGET ${target} OR "$<TARGET_FILE:${target}>" IN_LIST archives)
    continue()
  endif()
  list(APPEND archives "$<TARGET_FILE:${target}>")
  add_dependencies(muster-preflight ${target})
  get_target_property(further ${target} LINK_LIBRARIES)
  list(APPEND uses ${further})
endwhile()
muster_archives(muster::static_libraries grpc++ grpc gpr upb address_sorting cares protobuf
                yaml-cpp pugixml re2 z ssl crypto ${abseil_parts})

target_sources(muster-preflight PRIVATE static_fmt.cpp)
set_source_files_properties(static_fmt.cpp PROPERTIES COMPILE_OPTIONS "-fno-inline;-fkeep-inline-functions;-ffunction-sections")
target_include_directories(muster-preflight PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(muster-preflight PRIVATE -Wl,--start-group ${archives} -Wl,--end-group muster::static_libraries)
target_link_options(muster-preflight PRIVATE -static LINKER:--gc-sections)
