muster_library(base PORTABLE)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS MUSTER_VERSION="${PROJECT_VERSION}")
