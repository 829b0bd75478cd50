target_sources(mpislice PRIVATE
  backtrace.c closing.c fail.c finding.c job.c launcher.c modules.c mpi_errors.c record.c repeats.c
  signal_stack.c signals.c text.c)

# libunwind exports _Unwind_* too. Were it loaded ahead of libgcc_s, pthread_exit would crash C++
# programs and pthread_cancel would skip their destructors.
target_link_libraries(mpislice PRIVATE
  -Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state PkgConfig::MPS_UNWIND)

# Signal, error and exit handlers point into the library, so dlclose must leave it in place.
target_link_options(mpislice PRIVATE -Wl,-z,nodelete)
