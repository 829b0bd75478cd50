# All of the command but main, so that tests and fuzzers can link it. It does not use MPI.
add_library(mpislice_cli STATIC ../log/text.c memory.c terminal.c
  logs/job.c logs/log_file.c report/command.c report/load.c report/picture.c
  report/print_json.c report/print_text.c report/ranks.c report/report.c report/resolver.c
  report/sites.c report/source.c report/stack.c)
target_include_directories(mpislice_cli PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(mpislice_cli PUBLIC mpislice_symbols PkgConfig::MPS_JANSSON)

add_executable(mpislice_command main.c)
set_target_properties(mpislice_command PROPERTIES OUTPUT_NAME mpislice)
target_compile_definitions(mpislice_command PRIVATE MPISLICE_VERSION="${PROJECT_VERSION}")
target_link_libraries(mpislice_command PRIVATE mpislice_cli)

add_subdirectory(run)
add_subdirectory(recording)
add_subdirectory(diff)
