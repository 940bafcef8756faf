muster_test(layout SYSTEM)
target_compile_definitions(layout_test PRIVATE "CMAKE_PROGRAM=\"${CMAKE_COMMAND}\"")
