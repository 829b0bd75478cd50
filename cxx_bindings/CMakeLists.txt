add_library(mpislice_boost INTERFACE)
add_library(mpislice::boost ALIAS mpislice_boost)
set_target_properties(mpislice_boost PROPERTIES EXPORT_NAME boost)
target_compile_features(mpislice_boost INTERFACE cxx_std_17)
target_include_directories(mpislice_boost INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(mpislice_boost INTERFACE mpislice Boost::mpi Boost::serialization)
