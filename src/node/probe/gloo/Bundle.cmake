# Copies beside PLUGIN every library that it needs beyond glibc.
get_filename_component(folder "${PLUGIN}" DIRECTORY)

# The plug-in would find the copies of an earlier build before the system's newer ones.
file(GLOB copies "${folder}/*.so.*")
if(copies)
  file(REMOVE ${copies})
endif()

file(GET_RUNTIME_DEPENDENCIES MODULES "${PLUGIN}" RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|asan|ubsan|tsan)\\.so")
foreach(library IN LISTS libraries)
  get_filename_component(name "${library}" NAME)
  file(COPY_FILE "${library}" "${folder}/${name}")
endforeach()
