set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)

foreach(name matmul heat spmv intercomm changing_runs)
  add_executable(${name} ${name}/${name}.c)
  target_link_libraries(${name} PRIVATE mpislice::mpislice)
endforeach()

if(MPISLICE_HAS_BOOST)
  add_executable(matmul_boost matmul/matmul_boost.cpp)
  target_link_libraries(matmul_boost PRIVATE mpislice::boost)
endif()
