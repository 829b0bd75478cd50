#include "symbols/origin.h"

#include <fnmatch.h>
#include <string.h>

/* Patterns are separated by spaces. They are narrow on purpose: libmpi_helpers.so is a user's. */
static const struct {
    enum origin origin;
    const char *patterns;
} libraries[] = {
    {ORIGIN_MPISLICE, "libmpislice.so* libmpislice[-_]shim.so* libmpislice[-_]preload.so*"},
    {ORIGIN_BOOST, "libboost_*.so*"},
    {ORIGIN_MPI,
     "libmpi.so* libmpi_cxx.so* libmpicxx.so* libmpi_mpifh.so* libmpi_usempi*.so* libmpifort.so* "
     "libmpich.so* libmpichcxx.so* libmpichfort.so* libmpi_cray.so* libmpi_gnu*.so* "
     "libmpi_intel.so* libopen-pal.so* libopen-rte.so* libprrte.so* libmca_*.so* mca_*.so "
     "libpmix.so* libpmi.so* libpmi2.so* libuc[cmpst].so* libuct_*.so* libfabric.so* libpsm2.so* "
     "libpsm_infinipath.so* libinfinipath.so* libibverbs.so* libmlx5.so* libhwloc.so* "
     "libevent_core-*.so* libevent_pthreads-*.so*"},
    {ORIGIN_RUNTIME,
     "libc.so* libc-2.*.so libm.so* libm-2.*.so libpthread.so* libpthread-2.*.so libdl.so* "
     "librt.so* ld-linux*.so* ld-2.*.so ld64.so* ?vdso] libstdc++.so* libc++.so* libc++abi.so* "
     "libgcc_s.so* libunwind.so* libgomp.so* libomp.so* libiomp5.so libgfortran.so* "
     "lib[alt]san.so* libubsan.so* libclang_rt.*.so"},
};

/* Templates and inline functions end up in the user's binary. A name alone does not tell, since
 * users add to boost::serialization and to std; nor does a path, since a project's folder may be
 * called anything. So a rule needs both, where both are known. The first rule for a name holds. */
static const struct {
    enum origin origin;
    const char *functions, *sources;
} inlined_code[] = {
    {ORIGIN_MPISLICE, "mpislice::*", "*/mpislice/boost/*.hpp */mpislice/detail/*.h"},
    {ORIGIN_BOOST, "boost::serialization::*",
     "*/boost/serialization/*.hpp */boost/archive/*.hpp */boost/mpi/*.hpp */libs/serialization/*"},
    {ORIGIN_BOOST, "boost::* mpl_::*", "*/boost/*.[hi]pp */libs/mpi/src/* */libs/serialization/*"},
    {ORIGIN_MPI, "MPI::*", "*/mpi/cxx/*.h */mpicxx.h"},
    {ORIGIN_RUNTIME,
     "std::* __gnu_cxx::* __cxa_* __cxxabiv1::* __gxx_personality_* _Unwind_* "
     "execute_native_thread_routine*",
     "*/include/c++/* */libstdc++-v3/* */libgcc/*"},
    {ORIGIN_RUNTIME,
     "_start __libc_* __clang_call_terminate __interceptor_* __asan* __sanitizer* __ubsan*",
     "*/sysdeps/* */csu/* */compiler-rt/* */libsanitizer/*"},
};

/* Our inline C functions go by their files alone, since a user's may be called mps_anything. */
static const char own_headers[] = "*/mpislice/describe.h */mpislice/failure.h */mpislice/slice.h "
                                  "*/mpislice/point_to_point.h";

static const char system_headers[] =
    "/usr/include/* */include/c++/* */sysroot/usr/include/* */lib/gcc/*/include/* "
    "*/lib/clang/*/include/*";

static bool matches_any(const char *patterns, const char *text)
{
    while (*patterns) {
        char pattern[64] = "";
        size_t length = strcspn(patterns, " ");
        memcpy(pattern, patterns, length < sizeof pattern ? length : sizeof pattern - 1);
        if (fnmatch(pattern, text, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

enum origin origin_of_module(const char *path)
{
    const char *slash = strrchr(path, '/');
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        if (matches_any(libraries[i].patterns, slash ? slash + 1 : path))
            return libraries[i].origin;
    return ORIGIN_USER;
}

static enum origin origin_of_function(const char *function, const char *source)
{
    for (size_t i = 0; i < sizeof inlined_code / sizeof *inlined_code; i++)
        if (matches_any(inlined_code[i].functions, function))
            return !source || matches_any(inlined_code[i].sources, source) ? inlined_code[i].origin
                                                                           : ORIGIN_USER;
    return ORIGIN_USER;
}

enum origin origin_of_frame(const char *module_path, const char *function, const char *source)
{
    enum origin origin = origin_of_module(module_path);
    if (origin == ORIGIN_USER && function)
        origin = origin_of_function(function, source);
    if (origin != ORIGIN_USER || !source)
        return origin;
    if (matches_any(own_headers, source))
        return ORIGIN_MPISLICE;
    if (matches_any("/usr/include/boost/*", source))
        return ORIGIN_BOOST;
    return matches_any(system_headers, source) ? ORIGIN_RUNTIME : ORIGIN_USER;
}

bool is_private_function(const char *function)
{
    return fnmatch("mps_*_", function, 0) == 0;
}
