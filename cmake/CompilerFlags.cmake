# Everything here is scoped to this project's folders, so a parent project's flags stay its own.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The type of build" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_UNITY_BUILD OFF) # files reuse the names of static functions
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
if(MPISLICE_WERROR)
  add_compile_options(-Werror)
endif()
if(MPISLICE_SANITIZE)
  set(MPISLICE_SANITIZER_FLAGS -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(${MPISLICE_SANITIZER_FLAGS})
  add_link_options(${MPISLICE_SANITIZER_FLAGS})
endif()

# The build tree has the layout of an installed one, so the command finds its library in both.
set(MPISLICE_BUILT_TREE ${PROJECT_BINARY_DIR})
get_property(MPISLICE_IS_MULTI_CONFIG GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(MPISLICE_IS_MULTI_CONFIG)
  string(APPEND MPISLICE_BUILT_TREE /$<CONFIG>)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${MPISLICE_BUILT_TREE}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${MPISLICE_BUILT_TREE}/${CMAKE_INSTALL_LIBDIR})

# An installed tree finds its own libraries wherever it is moved, and the MPI that it was built for.
file(RELATIVE_PATH MPISLICE_BIN_TO_LIB ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
list(PREPEND CMAKE_INSTALL_RPATH "$ORIGIN/${MPISLICE_BIN_TO_LIB}" "$ORIGIN")
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
