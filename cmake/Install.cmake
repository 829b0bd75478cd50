include(CMakePackageConfigHelpers)
set(MPISLICE_CMAKE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/mpislice)

install(TARGETS mpislice EXPORT mpislice-targets)
install(DIRECTORY include/mpislice TYPE INCLUDE)
install(EXPORT mpislice-targets NAMESPACE mpislice:: DESTINATION ${MPISLICE_CMAKE_DIR})
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs PATTERN *.in EXCLUDE)
install(DIRECTORY examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
install(FILES README.md CONTRIBUTING.md TYPE DOC)

if(MPISLICE_TOOLS)
  install(TARGETS mpislice_command)
  configure_file(docs/mpislice.1.in mpislice.1 @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/mpislice.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(MPISLICE_HAS_BOOST)
  install(TARGETS mpislice_boost EXPORT mpislice-boost-targets)
  install(DIRECTORY cxx_bindings/include/mpislice TYPE INCLUDE)
  install(EXPORT mpislice-boost-targets NAMESPACE mpislice:: DESTINATION ${MPISLICE_CMAKE_DIR})
endif()

include(CheckSymbolExists)
include(CMakePushCheckState)
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
unset(MPISLICE_FOR_OPEN_MPI CACHE) # the MPI may have changed since the last run
check_symbol_exists(OPEN_MPI mpi.h MPISLICE_FOR_OPEN_MPI)
cmake_pop_check_state()

# A command that was given by its bare name is recorded by its path.
function(mpislice_record_the_mpi)
  foreach(command MPI_C_COMPILER MPI_CXX_COMPILER MPIEXEC_EXECUTABLE)
    find_program(path_of_${command} NAMES "${${command}}" NO_CACHE)
    set(${command} "${path_of_${command}}")
  endforeach()
  configure_file(cmake/built_for.h.in mpislice_built_for.h @ONLY)
  configure_package_config_file(cmake/mpislice-config.cmake.in mpislice-config.cmake
    INSTALL_DESTINATION ${MPISLICE_CMAKE_DIR} PATH_VARS CMAKE_INSTALL_INCLUDEDIR NO_SET_AND_CHECK_MACRO)
endfunction()
mpislice_record_the_mpi()
install(FILES ${PROJECT_BINARY_DIR}/mpislice_built_for.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/mpislice/detail)
write_basic_package_version_file(mpislice-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/mpislice-config.cmake
              ${PROJECT_BINARY_DIR}/mpislice-config-version.cmake
        DESTINATION ${MPISLICE_CMAKE_DIR})

# The pkg-config file has paths relative to itself, so that the tree can be moved. It also links
# Boost.MPI, in a way that leaves it out of a C program. That is one word, since pkg-config would drop
# a push that another package repeats.
function(mpislice_install_pkg_config)
  file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  if(MPISLICE_HAS_BOOST)
    get_target_property(headers Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
    if(NOT headers IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
      set(boost_cflags " -isystem ${headers}")
    endif()
    get_target_property(library Boost::mpi LOCATION)
    get_filename_component(folder ${library} DIRECTORY)
    if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
      set(boost_libs " -L${folder} -Wl,-rpath,${folder}")
    endif()
    string(APPEND boost_libs
      " -Wl,--push-state,--as-needed,-lboost_mpi,-lboost_serialization,--pop-state")
  endif()
  configure_file(cmake/mpislice.pc.in mpislice.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/mpislice.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
mpislice_install_pkg_config()
