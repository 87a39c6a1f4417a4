/* Messages and progress: a bar on a terminal, an occasional line in a log. */
#include "base/clock.h"
#include "cli/cli.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

enum { BAR_WIDTH = 20 };

static const double BAR_INTERVAL = 0.1, FIRST_LINE_DELAY = 2, LONGEST_LINE_INTERVAL = 60;

static struct {
    bool has_started, is_terminal, bar_is_shown;
    double start, next_report;
    uint64_t events_at_start;
} progress;

void (*console_listener)(hr_severity severity, const char *message);

void console_clear_progress(void)
{
    if (progress.bar_is_shown)
        fputs("\r\033[K", stderr);
    progress.bar_is_shown = false;
}

void console_log(void *context, hr_severity severity, const char *message)
{
    (void)context;
    console_clear_progress();
    if (console_listener)
        console_listener(severity, message);
    fprintf(stderr, "hetreco: %s: %s\n", severity == HR_ERROR ? "error" : "warning", message);
}

HR_PRINTF(2, 0)
static void log_formatted(hr_severity severity, const char *format, va_list arguments)
{
    char message[8192];
    vsnprintf(message, sizeof message, format, arguments);
    for (char *c = message; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    console_log(NULL, severity, message);
}

void console_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_formatted(HR_ERROR, format, arguments);
    va_end(arguments);
}

void console_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_formatted(HR_WARNING, format, arguments);
    va_end(arguments);
}

static void describe(char *text, size_t size, uint64_t events, uint64_t expected, double rate)
{
    if (expected < events || rate <= 0) {
        snprintf(text, size, "%" PRIu64 " events, %.*f/s", events, rate_decimals(rate), rate);
        return;
    }
    const double seconds = (double)(expected - events) / rate + 0.5;
    const unsigned left = seconds < 1e9 ? (unsigned)seconds : 1000000000;
    snprintf(text, size, "%" PRIu64 " of %" PRIu64 " events, %.*f/s, %u:%02u:%02u left", events,
             expected, rate_decimals(rate), rate, left / 3600, left / 60 % 60, left % 60);
}

static void draw_bar(const char *text, uint64_t events, uint64_t expected)
{
    const double done = expected >= events && expected > 0 ? (double)events / (double)expected : 0;
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < (int)(done * (double)BAR_WIDTH) ? '#' : '.';
    fprintf(stderr, "\r[%s] %s\033[K", bar, text);
    progress.bar_is_shown = true;
}

void console_progress(void *context, uint64_t events, uint64_t expected)
{
    (void)context;
    const double now = clock_seconds();
    if (!progress.has_started) {
        progress.has_started = true;
        progress.is_terminal = isatty(STDERR_FILENO);
        progress.start = now;
        progress.events_at_start = events;
        progress.next_report = now + (progress.is_terminal ? BAR_INTERVAL : FIRST_LINE_DELAY);
    }
    if (now < progress.next_report)
        return;

    const double elapsed = now - progress.start;
    char text[128];
    describe(text, sizeof text, events, expected,
             (double)(events - progress.events_at_start) / elapsed);
    if (progress.is_terminal) {
        draw_bar(text, events, expected);
        progress.next_report = now + BAR_INTERVAL;
    } else {
        fprintf(stderr, "hetreco: %s\n", text);
        progress.next_report =
            now + (elapsed < LONGEST_LINE_INTERVAL ? elapsed : LONGEST_LINE_INTERVAL);
    }
}
