/* A program with a locale of its own, which runs job.ini through hetreco/job.h.
 * Usage: embedder whole|no-size|no-file */
#include <hetreco/job.h>

#include <locale.h>
#include <string.h>

static void show(void *context, hr_severity severity, const char *message)
{
    (void)context, (void)severity;
    puts(message);
}

int main(int argc, char **argv)
{
    const char *variant = argv[argc - 1];
    const hr_job_options options = {
        .size = strcmp(variant, "no-size") == 0 ? 0 : sizeof options,
        .file = strcmp(variant, "no-file") == 0 ? NULL : "job.ini",
        .log = show,
    };
    setlocale(LC_NUMERIC, "");
    hr_job *job;
    hr_status status = hr_job_open(&options, &job);
    if (status == HR_OK)
        status = hr_job_run(job);
    hr_job_close(job);
    printf("a half is %g\n", 0.5);
    return (int)status;
}
