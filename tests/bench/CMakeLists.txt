add_subdirectory(slices)
