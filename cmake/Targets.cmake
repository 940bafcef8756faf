# muster_library(NAME [PORTABLE] [SMALL] [USES target...] [PRIVATE target...])
# Makes muster::NAME from the current folder's sources. A PORTABLE library may be linked into
# muster-probe, so it brings no shared library with it. A SMALL one is in muster-preflight and has no hot loop.
function(muster_library name)
  cmake_parse_arguments(ARG "PORTABLE;SMALL" "" "USES;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(muster_${name} STATIC ${sources})
  add_library(muster::${name} ALIAS muster_${name})
  target_include_directories(muster_${name} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(muster_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
  if(ARG_SMALL)
    target_compile_options(muster_${name} PRIVATE $<$<CONFIG:Release>:-Os>)
  endif()
  if(ARG_PORTABLE)
    target_link_libraries(muster_${name} PRIVATE fmt::fmt-header-only)
  else()
    target_link_libraries(muster_${name} PRIVATE fmt::fmt)
  endif()
endfunction()

# muster_replaceable(SOURCE)
# Keeps SOURCE an object of its own, which the linker passes over in a program that defines its functions itself.
function(muster_replaceable source)
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# muster_without_unwind_tables(VARIABLE NAME...)
# Sets VARIABLE to smaller copies of C libraries that no exception passes through.
function(muster_without_unwind_tables variable)
  set(copies)
  foreach(name IN LISTS ARGN)
    find_library(STATIC_${name} lib${name}.a REQUIRED)
    list(APPEND copies "${CMAKE_CURRENT_BINARY_DIR}/lib${name}.a")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${STATIC_${name}}")
    execute_process(COMMAND "${CMAKE_OBJCOPY}" --remove-section .eh_frame --preserve-dates "${STATIC_${name}}" lib${name}.a
                    WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  set(${variable} ${copies} PARENT_SCOPE)
endfunction()

# muster_test(NAME [SYSTEM] [LAB name] [FIXTURE name] [USES target...] [RUNS target...])
# Makes NAME_test from the current folder's sources. Unit tests also run under the sanitizers;
# SYSTEM tests drive the built programs that RUNS lists, in the LAB if one is named.
function(muster_test name)
  cmake_parse_arguments(ARG "SYSTEM" "LAB;FIXTURE" "USES;RUNS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE ${ARG_USES} test_support)
  set_target_properties(${name}_test PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
  if(ARG_RUNS)
    add_dependencies(${name}_test ${ARG_RUNS})
  endif()
  if(ARG_SYSTEM)
    set(label system)
  else()
    set(label unit)
    add_dependencies(unit_tests ${name}_test)
  endif()
  set(fixture)
  if(ARG_LAB)
    muster_lab(${ARG_LAB})
    set(fixture FIXTURES_REQUIRED ${ARG_LAB}_lab RUN_SERIAL TRUE)
  elseif(ARG_FIXTURE)
    set(fixture FIXTURES_REQUIRED ${ARG_FIXTURE})
  endif()
  gtest_discover_tests(${name}_test TEST_PREFIX "${name}." DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${label} TIMEOUT 300 ${fixture})
endfunction()

# muster_embed(TARGET FOLDER HEADER FUNCTION)
# Compiles the files under the project's FOLDER into TARGET, as the pairs of name and text that FUNCTION returns.
function(muster_embed target folder header function)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*")
  set(source "${CMAKE_CURRENT_BINARY_DIR}/generated/builtin_files.cpp")
  set(script "${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake")
  add_custom_command(
    OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${PROJECT_SOURCE_DIR}/${folder}" "-DOUTPUT=${source}" "-DHEADER=${header}"
            "-DFUNCTION=${function}" -P "${script}"
    DEPENDS ${files} "${script}")
  target_sources(${target} PRIVATE "${source}")
  set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
