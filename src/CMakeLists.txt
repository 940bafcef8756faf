# From the ground up: a folder may use only those listed before it.
add_subdirectory(base)
add_subdirectory(doc)
add_subdirectory(cel)
add_subdirectory(measure)
add_subdirectory(probe)
