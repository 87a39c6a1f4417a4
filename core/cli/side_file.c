/* The files that options such as --report name, beside a job's own. */
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char STANDARD_OUTPUT[] = "/dev/stdout";

struct side_file side_file_named(const char *option, const char *value)
{
    const char *path = strcmp(value, "-") == 0 ? STANDARD_OUTPUT : value;
    return (struct side_file){.option = option, .path = path};
}

bool side_file_is_stdout(const struct side_file *file)
{
    return file->path && strcmp(file->path, STANDARD_OUTPUT) == 0;
}

/* To open standard output by its name would empty a log that it is appended to. */
bool side_file_create(struct side_file *file)
{
    file->stream = side_file_is_stdout(file) ? fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w")
                                             : fopen(file->path, "we");
    return file->stream;
}

hr_status side_file_open(struct side_file *file, const hr_job *job)
{
    if (!file->path)
        return HR_OK;
    if (hr_job_uses(job, file->path)) {
        console_error("%s: the job itself reads or writes %s", file->option, file->path);
        return HR_BAD_JOB;
    }
    if (side_file_create(file))
        return HR_OK;
    console_error("%s: cannot write %s: %s", file->option, file->path, strerror(errno));
    return HR_FAILED;
}

int side_file_close(struct side_file *file, int status)
{
    const bool has_lost_some = file->stream && ferror(file->stream);
    if (!file->stream || (fclose(file->stream) == 0 && !has_lost_some))
        return status;
    console_error("%s: cannot write %s: %s", file->option, file->path, strerror(errno));
    return status == EXIT_SUCCESS ? EXIT_FAILURE : status;
}
