// Linking the library must leave the C++ runtime's unwinding as it was. With an argument, the
// program ends in an uncaught exception.
#include <mpislice/failure.h>

#include <cstdio>
#include <pthread.h>
#include <unistd.h>

namespace {

struct announcer {
    const char *what;
    ~announcer() { std::puts(what); }
};

void *exit_thread(void *)
{
    announcer local{"destroyed by pthread_exit"};
    pthread_exit(nullptr);
}

void *await_cancellation(void *)
{
    announcer local{"destroyed by pthread_cancel"};
    for (;;)
        pause();
}

void throw_number()
{
    announcer local{"destroyed by throw"};
    throw 7; // throws
}

} // namespace

int main(int argc, char **) // NOLINT(bugprone-exception-escape)
{
    mps_watch_signals();
    if (argc > 1)
        throw_number();
    pthread_t thread;
    pthread_create(&thread, nullptr, exit_thread, nullptr);
    pthread_join(thread, nullptr);
    pthread_create(&thread, nullptr, await_cancellation, nullptr);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
    try {
        throw_number();
    } catch (int number) {
        std::printf("caught %d\n", number);
    }
}
