/* When a plugin crashes, says where: the stack names the plugin's file, and the kernel. */
#include "cli/cli.h"

#include <execinfo.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { FRAMES = 12, PATIENCE_SECONDS = 5 };

static void explain(int signal_number)
{
    static const char text[] =
        "\nhetreco: error: a crash, in the code below. For the usual causes in a plugin, "
        "see \"Finding mistakes\" in plugins.md.\n";
    /* Threads tend to crash together. The first explains, and then ends them all. */
    static atomic_flag is_explaining = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_explaining))
        pause();

    /* Unwinding may need a lock that the crashed code holds. */
    alarm(PATIENCE_SECONDS);
    void *frames[FRAMES];
    const int count = backtrace(frames, FRAMES), own_frames = 2;
    if (write(STDERR_FILENO, text, sizeof text - 1) > 0 && count > own_frames)
        backtrace_symbols_fd(frames + own_frames, count - own_frames, STDERR_FILENO);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

void explain_crashes(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    const struct sigaction action = {.sa_handler = explain};
    for (size_t i = 0; i < HR_COUNT(fatal); i++) {
        /* A sanitizer's handler says more. */
        struct sigaction earlier;
        if (sigaction(fatal[i], NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
}
