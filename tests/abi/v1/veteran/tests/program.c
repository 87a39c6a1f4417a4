/* A program for version 1, which runs job.ini in each of the ways that there are. */
#include <hetreco/job.h>

static hr_job *open_job(void)
{
    const hr_job_options options = {.size = sizeof options, .file = "job.ini"};
    hr_job *job;
    return hr_job_open(&options, &job) == HR_OK ? job : NULL;
}

int main(void)
{
    hr_job *run = open_job(), *bench = open_job(), *stopped = open_job();
    FILE *trace = fopen("trace.json", "w");
    if (!run || !bench || !stopped || !trace)
        return 1;
    hr_job_trace(run, trace);
    hr_job_stop(stopped);
    printf("run: %d\n", hr_job_run(run));
    printf("bench: %d\n", hr_job_bench(bench, 0, 0));
    printf("stopped: %d\n", hr_job_run(stopped));

    const hr_summary *summary = hr_job_summary(run);
    printf("%d events, %s first, %s %d times\n", (int)summary->events, summary->steps[0]->name,
           summary->problems[0]->name, (int)summary->problems[0]->count);
    hr_job_close(run);
    hr_job_close(bench);
    hr_job_close(stopped);
    return fclose(trace) != 0 || !*hr_version();
}
