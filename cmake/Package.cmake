# `cpack -G DEB`: one package. dpkg-shlibdeps adds the shared libraries that it needs.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mpislice project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
"Sends rows, columns and blocks of C and C++ arrays over MPI, and refuses a range
that lies outside its array. Failures are logged with a backtrace for each rank.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

# The headers include those of MPI and of Boost.MPI.
if(MPISLICE_FOR_OPEN_MPI)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenmpi-dev, openmpi-bin")
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libmpich-dev, mpich")
endif()
if(MPISLICE_HAS_BOOST)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libboost-mpi-dev, libboost-serialization-dev")
endif()

include(CPack)
