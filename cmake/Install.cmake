# muster finds the programs for nodes beside its own file, so they share a folder, and bin holds links.
install(TARGETS muster muster-probe muster-preflight muster-health-event DESTINATION lib/muster)
install(DIRECTORY "${PROJECT_BINARY_DIR}/muster-probe-cpu" DESTINATION lib/muster)

set(links "${PROJECT_BINARY_DIR}/links")
file(MAKE_DIRECTORY "${links}")
foreach(name muster muster-probe muster-preflight kubectl-muster)
  string(REPLACE "kubectl-" "" program ${name})
  file(CREATE_LINK ../lib/muster/${program} "${links}/${name}" SYMBOLIC)
  install(FILES "${links}/${name}" DESTINATION bin)
endforeach()

foreach(manual "man;share/man/man1;muster.1" "bash;share/bash-completion/completions;muster"
               "zsh;share/zsh/site-functions;_muster")
  list(POP_FRONT manual form folder name)
  set(file "${PROJECT_BINARY_DIR}/manual.${form}")
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:muster>\" manual ${form} OUTPUT_FILE \"${file}\"
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES "${file}" DESTINATION ${folder} RENAME ${name})
endforeach()

install(FILES README.md LICENSE DESTINATION share/doc/muster)
install(DIRECTORY docs examples deploy DESTINATION share/doc/muster USE_SOURCE_PERMISSIONS)
