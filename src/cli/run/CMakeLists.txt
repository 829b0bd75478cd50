target_sources(mpislice_command PRIVATE
  command.c preload.c program.c ${PROJECT_SOURCE_DIR}/src/shim/suppressions.c)
target_compile_definitions(mpislice_command PRIVATE
  MPISLICE_BIN_TO_LIB="${MPISLICE_BIN_TO_LIB}"
  MPISLICE_SHIM_FILE="$<TARGET_FILE_NAME:mpislice_shim>")
add_dependencies(mpislice_command mpislice_shim)
