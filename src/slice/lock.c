#include "slice/lock.h"

bool calls_are_concurrent;
pthread_mutex_t cache_mutex = PTHREAD_MUTEX_INITIALIZER;
