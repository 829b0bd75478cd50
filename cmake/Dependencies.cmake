find_package(MPI REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Defines the target PkgConfig::<prefix>, or stops and names the Debian package to install.
function(mpislice_require prefix module package)
  pkg_check_modules(${prefix} QUIET IMPORTED_TARGET GLOBAL ${module})
  if(NOT ${prefix}_FOUND)
    message(FATAL_ERROR "mpislice needs ${module}. On Debian or Ubuntu, install ${package}.")
  endif()
endfunction()

mpislice_require(MPS_UNWIND libunwind libunwind-dev)
if(MPISLICE_TOOLS)
  mpislice_require(MPS_DW libdw libdw-dev)
  mpislice_require(MPS_ELF libelf libelf-dev)
  mpislice_require(MPS_JANSSON jansson libjansson-dev)
  mpislice_require(MPS_XXHASH libxxhash libxxhash-dev)
endif()
