# The man page and the shells' completion, written from the command's tables by programs that are not installed.
foreach(program man_page word_table)
  add_executable(gpusig_${program} ${program}.c)
  target_link_libraries(gpusig_${program} PRIVATE gpusig_verbs)
  set_target_properties(gpusig_${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

set(share ${PROJECT_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${share})
set(without_plugins ${CMAKE_COMMAND} -E env --unset=GPUSIG_PLUGIN_PATH)
add_custom_command(OUTPUT ${share}/gpusig.1 DEPENDS gpusig_man_page VERBATIM
                   COMMAND ${without_plugins} $<TARGET_FILE:gpusig_man_page> > ${share}/gpusig.1)
add_custom_command(OUTPUT table.sh DEPENDS gpusig_word_table VERBATIM
                   COMMAND ${without_plugins} $<TARGET_FILE:gpusig_word_table> > table.sh)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(shared_parts ${CMAKE_CURRENT_BINARY_DIR}/table.sh ${here}/offer.bash)
set(bash_parts ${shared_parts} ${here}/complete.bash)
set(zsh_parts ${here}/header.zsh ${shared_parts} ${here}/complete.zsh)
foreach(shell bash zsh)
  add_custom_command(OUTPUT ${share}/gpusig.${shell} DEPENDS ${${shell}_parts} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E cat ${${shell}_parts} > ${share}/gpusig.${shell})
endforeach()
add_custom_target(gpusig_manual ALL DEPENDS ${share}/gpusig.1 ${share}/gpusig.bash ${share}/gpusig.zsh)

# Debian's zsh searches site-functions only under /usr/local, and has another folder for packages.
set(GPUSIG_ZSH_DIR ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING "Where to install zsh's completion")
install(FILES ${share}/gpusig.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${share}/gpusig.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME gpusig)
install(FILES ${share}/gpusig.zsh DESTINATION ${GPUSIG_ZSH_DIR} RENAME _gpusig)
