/* A library whose destructor runs after mpislice's, as that of a thread pool may. */
void (*late_cleanup)(void);

__attribute__((destructor)) static void clean_up(void)
{
    if (late_cleanup)
        late_cleanup();
}
