#include "slice/lock.h"

/* Several threads may make the first calls at once, and read this before it could be set. */
bool calls_are_concurrent = true;
pthread_mutex_t cache_mutex = PTHREAD_MUTEX_INITIALIZER;
