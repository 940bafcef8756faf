# Writes OUTPUT, a source file that holds every file under FOLDER.
file(GLOB_RECURSE names RELATIVE "${FOLDER}" "${FOLDER}/*")
set(source "#include \"catalog/files.h\"\n\nmuster::CatalogFiles muster::builtin_catalog_files() {\n  return {\n")
foreach(name IN LISTS names)
  file(READ "${FOLDER}/${name}" content)
  string(APPEND source "{\"${name}\", R\"catalog(${content})catalog\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}  };\n}\n")
