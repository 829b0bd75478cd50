set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Always shared: a program and the preloaded library must reach one log writer.
add_library(mpislice SHARED)
add_library(mpislice::mpislice ALIAS mpislice)
set_target_properties(mpislice PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(mpislice
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mpislice PUBLIC MPI::MPI_C PRIVATE Threads::Threads)
# `mpislice run` tells the library's own MPI calls by their return address.
target_compile_options(mpislice PRIVATE -fno-optimize-sibling-calls)
# A vector load of fields that were just stored one by one stalls until MPI's own stores have
# reached the other rank's cache.
target_compile_options(mpislice PRIVATE -fno-tree-vectorize -fno-tree-slp-vectorize -fno-plt)

add_subdirectory(log)
add_subdirectory(slice)
add_subdirectory(comm)
if(MPISLICE_TOOLS)
  add_subdirectory(symbols)
  add_subdirectory(shim)
  add_subdirectory(cli)
endif()

# In a C++ file, mpi.h would otherwise declare MPI-2's C++ classes, which need another library.
# The first is empty because Boost defines it again, as empty.
target_compile_definitions(mpislice INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:OMPI_SKIP_MPICXX=;MPICH_SKIP_MPICXX>")
