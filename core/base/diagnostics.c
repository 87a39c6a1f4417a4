#include "base/diagnostics.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MAX_ERRORS_SHOWN = 100 };

void diagnostics_init(struct diagnostics *log, const hr_job_options *options)
{
    *log = (struct diagnostics){
        .context = options->context,
        .show = options->log,
        .progress = options->progress,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
}

void diagnostics_destroy(struct diagnostics *log)
{
    pthread_mutex_destroy(&log->lock);
}

HR_PRINTF(3, 0)
static void compose(char *message, struct origin origin, const char *format, va_list arguments)
{
    message[0] = '\0';
    if (origin.line > 0)
        snprintf(message, MESSAGE_SIZE, "%s:%u: ", origin.file, origin.line);
    else if (origin.file)
        snprintf(message, MESSAGE_SIZE, "%s: ", origin.file);
    const size_t used = strlen(message);
    vsnprintf(message + used, MESSAGE_SIZE - used, format, arguments);

    /* Messages quote users' files, which must not steer the terminal. */
    for (char *c = message; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
}

bool log_is_full(const struct diagnostics *log)
{
    return log->shown > MAX_ERRORS_SHOWN;
}

void log_message(struct diagnostics *log, hr_status status, struct origin origin,
                 const char *format, va_list arguments)
{
    char message[MESSAGE_SIZE];
    compose(message, origin, format, arguments);

    pthread_mutex_lock(&log->lock);
    const bool is_error = status != HR_OK && !(status == HR_BAD_JOB && log->is_lenient);
    log->errors += status != HR_OK;
    if (is_error && log->status != HR_BAD_JOB)
        log->status = status;
    log->shown += is_error;
    if (log->show && log->shown <= MAX_ERRORS_SHOWN)
        log->show(log->context, is_error ? HR_ERROR : HR_WARNING, message);
    else if (log->show && is_error && log->shown == MAX_ERRORS_SHOWN + 1)
        log->show(log->context, HR_ERROR, "further errors are not shown");
    pthread_mutex_unlock(&log->lock);
}

void log_mistake(struct diagnostics *log, struct origin origin, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_message(log, HR_BAD_JOB, origin, format, arguments);
    va_end(arguments);
}

void log_failure(struct diagnostics *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_message(log, HR_FAILED, NOWHERE, format, arguments);
    va_end(arguments);
}

void log_warning(struct diagnostics *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_message(log, HR_OK, NOWHERE, format, arguments);
    va_end(arguments);
}

void log_progress(struct diagnostics *log, uint64_t events, uint64_t expected)
{
    if (!log->progress)
        return;
    pthread_mutex_lock(&log->lock);
    log->progress(log->context, events, expected);
    pthread_mutex_unlock(&log->lock);
}
