/* Errors and warnings on their way to the program's log, and the status that they add up to. */
#ifndef CORE_BASE_DIAGNOSTICS_H
#define CORE_BASE_DIAGNOSTICS_H

#include <hetreco/job.h>
#include <hetreco/module.h>

#include <pthread.h>
#include <stdarg.h>

enum { MESSAGE_SIZE = 8192 };

/* Where a key was written. With line 0, `file` is a whole file or a --set option. */
struct origin {
    const char *file;
    unsigned line;
};

#define NOWHERE ((struct origin){NULL, 0})

struct diagnostics {
    void *context;
    void (*show)(void *context, hr_severity severity, const char *message);
    void (*progress)(void *context, uint64_t events, uint64_t expected);
    pthread_mutex_t lock;
    hr_status status;
    unsigned errors, shown;
    bool is_lenient; /* mistakes are shown as warnings, and leave the status alone */
};

void diagnostics_init(struct diagnostics *log, const hr_job_options *options);
void diagnostics_destroy(struct diagnostics *log);

/* Whether further errors go unseen, and are not worth any trouble. */
bool log_is_full(const struct diagnostics *log);

/* A status of HR_OK makes it a warning. */
void log_message(struct diagnostics *log, hr_status status, struct origin origin,
                 const char *format, va_list arguments) HR_PRINTF(4, 0);

/* A mistake in the job. */
void log_mistake(struct diagnostics *log, struct origin origin, const char *format, ...)
    HR_PRINTF(3, 4);
/* A failure of the machine or of the data. */
void log_failure(struct diagnostics *log, const char *format, ...) HR_PRINTF(2, 3);
void log_warning(struct diagnostics *log, const char *format, ...) HR_PRINTF(2, 3);
void log_progress(struct diagnostics *log, uint64_t events, uint64_t expected);

#endif
