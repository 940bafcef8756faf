# Writes OUTPUT, a source file whose FUNCTION, declared in HEADER, gives every file under FOLDER.
file(GLOB_RECURSE names RELATIVE "${FOLDER}" "${FOLDER}/*")
set(source "#include \"${HEADER}\"\n\nauto ${FUNCTION}() -> decltype(${FUNCTION}()) {\n  return {\n")
foreach(name IN LISTS names)
  file(READ "${FOLDER}/${name}" content)
  string(APPEND source "{\"${name}\", R\"embedded(${content})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}  };\n}\n")
