/* A libFuzzer target for every parser. It cuts its input into the files 0, 1 and 2 of the working
 * folder, and runs the job job.ini there, which names them. Without that file, 0 is the job,
 * and is only checked or drawn: it might ask for any amount of work. */
#include "../../core/private.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char SEPARATOR[] = "\n--next file--\n";
static const char *const FILES[] = {"0", "1", "2"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_files(const uint8_t *data, const uint8_t *end)
{
    for (size_t i = 0; i < HR_COUNT(FILES); i++) {
        const uint8_t *gap = memmem(data, (size_t)(end - data), SEPARATOR, strlen(SEPARATOR));
        const size_t size = (size_t)((gap ? gap : end) - data);
        /* Some file systems flush a file that is truncated. */
        unlink(FILES[i]);
        FILE *file = fopen(FILES[i], "wb");
        if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
            abort();
        data = gap ? gap + strlen(SEPARATOR) : end;
    }
}

static void count_errors(void *errors, hr_severity severity, const char *message)
{
    *(unsigned *)errors += severity == HR_ERROR && *message != '\0';
}

static hr_status run_job(const hr_job_options *options)
{
    hr_job *job;
    const hr_checksum *checksums;
    size_t count;
    hr_status status = hr_job_open(options, &job);
    if (status == HR_OK)
        status = hr_job_checksum(job, &checksums, &count);
    hr_job_close(job);
    return status;
}

static hr_status explain_job(const hr_job_options *options, size_t size)
{
    FILE *nowhere = fopen("/dev/null", "w");
    if (!nowhere)
        abort();
    const hr_explanation what = size % (HR_EXPLAIN_GRAPH_AS_DOT + 1);
    const hr_status status = hr_explain_job(options, what, nowhere);
    fclose(nowhere);
    return status;
}

/* libFuzzer cannot cope with code that is unloaded, so the kernel images stay. */
HR_API int dlclose(void *handle)
{
    (void)handle;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unsigned errors = 0;
    const bool has_job = access("job.ini", F_OK) == 0;
    const hr_job_options options = {
        .size = sizeof options,
        .file = has_job ? "job.ini" : FILES[0],
        .context = &errors,
        .log = count_errors,
    };
    write_files(data, data + size);
    const hr_status status = has_job ? run_job(&options) : explain_job(&options, size);
    /* No refusal without a message, and no error without a refusal. */
    if ((status == HR_OK) != (errors == 0))
        abort();
    return 0;
}
