cmake_minimum_required(VERSION 3.21)
project(mpislice VERSION 0.1.0 DESCRIPTION "Checked array slices for MPI" LANGUAGES C)

option(MPISLICE_BOOST "Build the Boost.MPI bindings, if Boost.MPI is found" ON)
option(MPISLICE_TOOLS "Build the mpislice command and the library that it preloads" ON)
option(MPISLICE_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(MPISLICE_WERROR "Treat warnings as errors" OFF)
option(MPISLICE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

include(GNUInstallDirs)
include(cmake/CompilerFlags.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
