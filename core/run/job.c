/* The life of a job: open, run, close. */
#include "run/run.h"

#include "base/clock.h"

#include <stdlib.h>

const char *hr_version(void)
{
    return PACKAGE_VERSION;
}

void job_open_steps(hr_job *job, enum section_kind kind)
{
    for (size_t i = 0; i < job->plan.step_count; i++) {
        struct node *node = job->plan.steps[i];
        if (node->section->kind == kind && node->module.open && node_is_ready(node))
            node->module.open(&node->setup, node->self);
    }
}

static bool start(hr_job *job, const hr_job_options *options)
{
    struct plan *plan = &job->plan;
    plan_build(plan, options);
    files_read_check(plan);
    if (plan->log.status == HR_OK && plan->shard.count > 0)
        parts_open(job);
    if (plan->log.status != HR_OK || !plan_has_graph(plan))
        return false;
    if (job->summary.was_finished)
        return true;
    if (!devices_open(&job->devices, plan))
        return false;
    crews_choose_sizes(job);
    job_open_steps(job, SECTION_SOURCE);
    plan->has_all_problems = true;
    job_open_steps(job, SECTION_MODULE);
    conditions_load_timeless(job);
    return plan->log.status == HR_OK && crews_create(job) && summary_create(job);
}

static hr_status refuse(const hr_job_options *options, hr_status status, const char *message)
{
    if (options->log)
        options->log(options->context, HR_ERROR, message);
    return status;
}

hr_status job_create(const hr_job_options *options, hr_job **job)
{
    *job = NULL;
    if (options->size <= offsetof(hr_job_options, resume))
        return refuse(options, HR_BAD_JOB, "the options lack '.size = sizeof(hr_job_options)'");
    if (!options->file)
        return refuse(options, HR_BAD_JOB, "the options name no job .file");
    const locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    if (locale && (*job = calloc(1, sizeof **job))) {
        (*job)->locale = locale;
        return HR_OK;
    }
    if (locale)
        freelocale(locale);
    return refuse(options, HR_FAILED, "out of memory");
}

hr_status hr_job_open_at(const hr_job_options *options, hr_site site, hr_job **result)
{
    hr_status status = job_create(options, result);
    if (status != HR_OK)
        return status;
    hr_job *job = *result;
    job->plan.site = site;
    const locale_t callers = uselocale(job->locale);
    const bool has_started = start(job, options);
    uselocale(callers);
    if (has_started)
        return HR_OK;
    status = job->plan.log.status;
    hr_job_close(job);
    *result = NULL;
    return status == HR_OK ? HR_FAILED : status;
}

hr_status hr_job_open(const hr_job_options *options, hr_job **job)
{
    return hr_job_open_at(options, (hr_site){0}, job);
}

bool job_run_events(hr_job *job)
{
    summary_reset(job);
    for (struct slot *slot = job->slots; slot < job->slots + job->slot_count; slot++)
        slot->state = SLOT_UNUSED;
    const double start = clock_seconds();
    if (job->part.is_set)
        parts_run(job);
    else
        scheduler_run(job);
    job->summary.seconds = clock_seconds() - start;
    summary_finish(job);
    return job->plan.log.status == HR_OK;
}

bool job_claim(hr_job *job)
{
    if (job->was_run)
        log_failure(&job->plan.log, "a job can be run only once");
    else if (job->summary.was_finished)
        log_failure(&job->plan.log, "the shard is finished, and has no events left");
    job->was_run = true;
    return job->plan.log.status == HR_OK;
}

void job_open_outputs(hr_job *job)
{
    provenance_publish(&job->plan);
    if (job->plan.log.status == HR_OK)
        job_open_steps(job, SECTION_OUTPUT);
}

void job_finish_outputs(struct plan *plan, bool complete)
{
    provenance_publish(plan);
    for (size_t i = 0; i < plan->step_count && plan->log.status == HR_OK; i++) {
        struct node *node = plan->steps[i];
        if (node->section->kind == SECTION_OUTPUT && node->module.finish)
            node->module.finish(&node->setup, node->self, complete);
    }
}

static void warn_of_empty_outputs(struct plan *plan)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct node *node = plan->steps[i];
        if (node->section->kind == SECTION_OUTPUT && node->mask && node->summary.events == 0)
            log_warning(&plan->log, "[output %s] has no events: %s selects none", node->name,
                        node->mask->label->name);
    }
}

static void run_in_one_piece(hr_job *job)
{
    struct plan *plan = &job->plan;
    job_open_outputs(job);
    if (plan->log.status != HR_OK || !job_run_events(job))
        return;
    warn_of_empty_outputs(plan);
    job_finish_outputs(plan, job->feed.has_ended);
    if (plan->log.status == HR_OK)
        staging_publish(plan, job->feed.has_ended);
}

hr_status hr_job_run(hr_job *job)
{
    struct plan *plan = &job->plan;
    if (job->summary.was_finished || !job_claim(job))
        return plan->log.status;
    const locale_t callers = uselocale(job->locale);
    provenance_add_job(plan);
    job->part.is_set = plan->shard.count > 0;
    if (job->part.is_set)
        job_run_events(job);
    else
        run_in_one_piece(job);
    uselocale(callers);
    return plan->log.status == HR_OK && !job->feed.has_ended ? HR_STOPPED : plan->log.status;
}

hr_status job_final_status(const hr_job *job)
{
    return job->plan.log.status == HR_OK && job->is_stopping ? HR_STOPPED : job->plan.log.status;
}

void hr_job_trace(hr_job *job, FILE *out)
{
    job->trace = trace_begin(&job->plan.region, out);
    for (struct slot *slot = job->slots; slot < job->slots + job->slot_count; slot++) {
        slot->sources->trace = slot->work->trace = job->trace;
        trace_queue(slot->work, (uint32_t)(slot - slot->crew->slots));
    }
}

bool hr_job_uses(const hr_job *job, const char *path)
{
    return files_read_include(&job->plan, path) || staging_includes(&job->plan, path);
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
    const locale_t callers = uselocale(job->locale);
    trace_end(job->trace, &job->plan.log);
    crews_destroy(job);
    conditions_destroy(job);
    device_close(&job->reference, &job->plan);
    devices_close(&job->devices, &job->plan);
    plan_destroy(&job->plan);
    uselocale(callers);
    freelocale(job->locale);
    free(job);
}
