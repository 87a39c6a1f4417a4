/* The life of a job: open, run or benchmark, close. */
#include "run/job.h"

#include "base/clock.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_THREADS = 4096, MAX_BATCH_BYTES = 1 << 28 };

const char *hr_version(void)
{
    return PACKAGE_VERSION;
}

static uint32_t default_threads(void)
{
    const char *granted = getenv("OMP_NUM_THREADS");
    long threads = granted ? strtol(granted, NULL, 10) : 0;
    cpu_set_t cores;
    if (threads < 1)
        threads = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                                  : sysconf(_SC_NPROCESSORS_ONLN);
    return threads > MAX_THREADS ? MAX_THREADS : (uint32_t)threads;
}

static void choose_sizes(hr_job *job)
{
    const struct job_settings *settings = &job->plan.settings;
    const struct device_info *device = &main_device(&job->devices)->info;
    uint32_t crew_size = device->queues;
    if (job->devices.gpu_count == 0)
        crew_size = settings->threads > 0 ? settings->threads : default_threads();
    job->crew_count = job->devices.gpu_count > 0 ? job->devices.gpu_count : 1;
    job->threads = job->crew_count * crew_size;
    /* The spare slots let threads go on while a slow batch holds up the delivery. */
    job->slot_count = (size_t)job->crew_count * (crew_size + crew_size / 2);
    const bool is_fixed = settings->batch_events > 0;
    job->batch_events = job->most_batch_events =
        is_fixed ? settings->batch_events : device->batch_events;
    job->batch_bytes = is_fixed ? MAX_BATCH_BYTES : device->batch_bytes;
    if (settings->memory_limit == 0)
        return;
    job->batch_memory = settings->memory_limit / job->slot_count + 1;
    if (job->batch_memory < job->batch_bytes)
        job->batch_bytes = job->batch_memory;
}

static bool open_steps(hr_job *job, enum section_kind kind)
{
    for (size_t i = 0; i < job->plan.step_count; i++) {
        struct node *node = job->plan.steps[i];
        if (node->section->kind == kind && node->module.open)
            node->module.open(&node->setup, node->self);
    }
    return job->plan.log.status == HR_OK;
}

static void create_slot(hr_job *job, struct crew *crew, struct slot *slot)
{
    const struct device *host = &job->devices.host;
    slot->crew = crew;
    slot->sources = batch_create(&job->plan, host, job->conditions);
    batch_pin(slot->sources, crew->gpu);
    slot->work = batch_create(&job->plan, host, crew->gpu ? crew->conditions : job->conditions);
    batch_pin(slot->work, crew->gpu);
    batch_attach(slot->work, crew->gpu);
}

static bool create_crews(hr_job *job)
{
    struct plan *plan = &job->plan;
    job->feed.ids = region_alloc(&plan->region, job->batch_events, sizeof *job->feed.ids);
    job->slots = region_alloc(&plan->region, job->slot_count, sizeof *job->slots);
    job->crews = region_alloc(&plan->region, job->crew_count, sizeof *job->crews);
    const size_t slots_each = job->slot_count / job->crew_count;
    for (uint32_t c = 0; c < job->crew_count && plan->log.status == HR_OK; c++) {
        struct crew *crew = &job->crews[c];
        *crew = (struct crew){
            .gpu = job->devices.gpu_count > 0 ? &job->devices.gpus[c] : NULL,
            .slots = job->slots + c * slots_each,
            .slot_count = slots_each,
            .gpu_memory = PTHREAD_RWLOCK_INITIALIZER,
        };
        if (crew->gpu)
            conditions_upload(job, crew);
        for (size_t i = 0; i < slots_each && plan->log.status == HR_OK; i++)
            create_slot(job, crew, &crew->slots[i]);
    }
    return plan->log.status == HR_OK;
}

static bool create_summary(hr_job *job)
{
    struct plan *plan = &job->plan;
    job->problem_totals =
        region_alloc(&plan->region, plan->problem_count, sizeof(hr_problem_summary));
    job->step_totals = region_alloc(&plan->region, plan->step_count, sizeof(hr_step_summary));
    job->summary = (hr_summary){
        .backend = main_device(&job->devices)->backend->name,
        .device = job->devices.description,
        .threads = job->threads,
        .steps = job->step_totals,
        .problems = job->problem_totals,
        .problem_count = plan->problem_count,
    };
    return job->problem_totals && job->step_totals;
}

hr_status hr_job_open(const hr_job_options *options, hr_job **result)
{
    hr_job *job = *result = calloc(1, sizeof *job);
    if (!job) {
        if (options->log)
            options->log(options->context, HR_ERROR, "out of memory");
        return HR_FAILED;
    }
    if (plan_build(&job->plan, options) && devices_open(&job->devices, &job->plan)) {
        choose_sizes(job);
        /* Sources may add problems, so they open before any batch makes its tables. */
        open_steps(job, SECTION_SOURCE);
        if (conditions_load(job) && create_crews(job) && create_summary(job))
            return HR_OK;
    }
    const hr_status status = job->plan.log.status;
    hr_job_close(job);
    *result = NULL;
    return status == HR_OK ? HR_FAILED : status;
}

static void reset_summary(hr_job *job)
{
    const struct plan *plan = &job->plan;
    job->summary.events = job->summary.bad_events = 0;
    for (uint32_t code = 0; code < plan->problem_count; code++)
        job->problem_totals[code] = (hr_problem_summary){.name = plan->problems[code].name,
                                                         .help = plan->problems[code].help};
    for (struct slot *slot = job->slots; slot < job->slots + job->slot_count; slot++) {
        slot->state = SLOT_UNUSED;
        memset(slot->work->step_seconds, 0, plan->step_count * sizeof(double));
        memset(slot->work->bytes_copied_to, 0, sizeof slot->work->bytes_copied_to);
    }
}

static void summarise_steps(hr_job *job)
{
    job->summary.step_count = 0;
    for (size_t i = 0; i < job->plan.step_count; i++) {
        const struct node *node = job->plan.steps[i];
        const enum section_kind kind = node->section->kind;
        if (kind == SECTION_CONDITIONS || (job->replay && kind != SECTION_MODULE))
            continue;
        hr_step_summary step = {.name = node->name, .type = node->type};
        for (const struct slot *slot = job->slots; slot < job->slots + job->slot_count; slot++)
            step.seconds += slot->sources->step_seconds[i] + slot->work->step_seconds[i];
        job->step_totals[job->summary.step_count++] = step;
    }
}

static void summarise_copies(hr_job *job)
{
    job->summary.uploaded_bytes = job->summary.downloaded_bytes = 0;
    for (const struct slot *slot = job->slots; slot < job->slots + job->slot_count; slot++) {
        job->summary.uploaded_bytes += slot->work->bytes_copied_to[ON_DEVICE];
        job->summary.downloaded_bytes += slot->work->bytes_copied_to[ON_HOST];
    }
}

static bool run_event_loop(hr_job *job)
{
    reset_summary(job);
    const double start = clock_seconds();
    scheduler_run(job);
    job->summary.seconds = clock_seconds() - start;
    summarise_steps(job);
    summarise_copies(job);
    return job->plan.log.status == HR_OK;
}

static bool claim(hr_job *job)
{
    if (job->was_run)
        log_failure(&job->plan.log, "a job can be run only once");
    job->was_run = true;
    return job->plan.log.status == HR_OK;
}

hr_status hr_job_run(hr_job *job)
{
    struct plan *plan = &job->plan;
    if (claim(job))
        provenance_finish(plan);
    if (plan->log.status != HR_OK || !open_steps(job, SECTION_OUTPUT) || !run_event_loop(job))
        return plan->log.status;

    const bool complete = job->feed.has_ended;
    for (size_t i = 0; i < plan->step_count && plan->log.status == HR_OK; i++) {
        struct node *node = plan->steps[i];
        if (node->section->kind == SECTION_OUTPUT && node->module.finish)
            node->module.finish(&node->setup, node->self, complete);
    }
    if (plan->log.status == HR_OK)
        staging_publish(plan, complete);
    return plan->log.status == HR_OK && !complete ? HR_STOPPED : plan->log.status;
}

static hr_status final_status(const hr_job *job)
{
    return job->plan.log.status == HR_OK && job->is_stopping ? HR_STOPPED : job->plan.log.status;
}

hr_status hr_job_checksum(hr_job *job, const hr_checksum **checksums, size_t *count)
{
    if (claim(job) && checksums_create(job) && run_event_loop(job))
        checksums_add_sums(job);
    *checksums = job->checksums;
    *count = job->checksums ? job->checksum_count : 0;
    return final_status(job);
}

static bool replay_for(hr_job *job, double seconds, size_t least_batches)
{
    job->replay->next = 0;
    job->replay->batches_owed = least_batches;
    job->replay->deadline = clock_seconds() + seconds;
    return run_event_loop(job);
}

/* A slot's pools grow in its first batch, and settle in its second. */
static bool warm_up(hr_job *job, double seconds)
{
    return replay_for(job, 0, job->slot_count) && replay_for(job, seconds, job->slot_count);
}

hr_status hr_job_bench(hr_job *job, double seconds, uint64_t working_set_bytes)
{
    struct replay replay = {0};
    if (claim(job) && replay_record(job, &replay, working_set_bytes)) {
        job->replay = &replay;
        if (warm_up(job, seconds / 10))
            replay_for(job, seconds, 0);
        job->replay = NULL;
    }
    replay_destroy(&replay);
    return final_status(job);
}

bool hr_job_reads(const hr_job *job, const char *path)
{
    return plan_reads(&job->plan, path);
}

void hr_job_stop(hr_job *job)
{
    job->is_stopping = true;
}

const hr_summary *hr_job_summary(const hr_job *job)
{
    return &job->summary;
}

void hr_job_close(hr_job *job)
{
    if (!job)
        return;
    for (size_t i = 0; job->slots && i < job->slot_count; i++) {
        batch_destroy(job->slots[i].work);
        batch_destroy(job->slots[i].sources);
    }
    for (uint32_t i = 0; job->crews && i < job->crew_count; i++)
        batch_destroy(job->crews[i].conditions);
    batch_destroy(job->conditions);
    devices_close(&job->devices, &job->plan);
    plan_destroy(&job->plan);
    free(job);
}
