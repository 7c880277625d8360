add_executable(nearcell_command main.c arguments.c audit.c box.c heat.c help.c inputs.c neighbors.c
               options.c progress.c summary.c)
set_target_properties(nearcell_command PROPERTIES OUTPUT_NAME nearcell)
target_link_libraries(nearcell_command PRIVATE nearcell::io_static)
