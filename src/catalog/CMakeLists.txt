muster_library(catalog USES muster::api PRIVATE PkgConfig::RE2)
muster_embed(muster_catalog catalog catalog/files.h muster::builtin_catalog_files)
