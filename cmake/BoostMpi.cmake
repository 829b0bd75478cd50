# Sets MPISLICE_HAS_BOOST to ON if the bindings are wanted and can be built.
set(MPISLICE_HAS_BOOST OFF)
set(MPISLICE_BOOST_VERSION 1.71)
if(NOT MPISLICE_BOOST)
  return()
endif()

macro(mpislice_without_bindings what package)
  if(NOT MPISLICE_BOOST STREQUAL "AUTO")
    mpislice_missing("${what} for its C++ bindings" "${package}")
  endif()
  message(STATUS "mpislice: building without the C++ bindings, which need ${what} "
                 "(on Debian or Ubuntu, ${package})")
  return()
endmacro()

if(NOT CMAKE_CXX_COMPILER_LOADED)
  if(NOT PROJECT_IS_TOP_LEVEL AND MPISLICE_BOOST STREQUAL "AUTO")
    return() # the parent project is not in C++
  endif()
  include(CheckLanguage)
  check_language(CXX)
  if(NOT CMAKE_CXX_COMPILER)
    mpislice_without_bindings("a C++17 compiler" g++)
  endif()
  enable_language(CXX)
endif()

find_package(MPI QUIET COMPONENTS C CXX)
if(MPI_CXX_FOUND)
  find_package(Boost ${MPISLICE_BOOST_VERSION} QUIET CONFIG COMPONENTS mpi serialization)
endif()
if(NOT Boost_FOUND OR NOT TARGET Boost::mpi)
  mpislice_without_bindings("Boost.MPI ${MPISLICE_BOOST_VERSION} or later" libboost-mpi-dev)
endif()

# MPI_Comm is in this symbol's name, so a Boost.MPI that was built for another MPI does not link.
include(CheckCXXSourceCompiles)
include(CMakePushCheckState)
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C Boost::mpi Boost::serialization)
set(CMAKE_REQUIRED_DEFINITIONS -DOMPI_SKIP_MPICXX= -DMPICH_SKIP_MPICXX)
check_cxx_source_compiles([[
  #include <mpi.h>
  namespace boost { namespace mpi { struct communicator { operator MPI_Comm() const; }; } }
  int main() { return MPI_Comm(boost::mpi::communicator()) == MPI_COMM_NULL; }
]] MPISLICE_BOOST_FITS_MPI)
cmake_pop_check_state()
if(NOT MPISLICE_BOOST_FITS_MPI)
  unset(MPISLICE_BOOST_FITS_MPI CACHE)
  mpislice_without_bindings(
    "a Boost.MPI that links with ${CMAKE_CXX_COMPILER} and with the MPI of ${MPI_C_COMPILER}"
    "libboost-mpi-dev, which is built for Open MPI")
endif()

set(MPISLICE_HAS_BOOST ON)
