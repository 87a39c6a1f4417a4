/* The job's summary. Batches count when they are delivered, so one that is run again counts once;
 * but its time counts each time. */
#include "run/run.h"

#include <string.h>

bool summary_create(hr_job *job)
{
    struct plan *plan = &job->plan;
    const hr_problem_summary **problems =
        region_alloc(&plan->region, plan->problem_count, sizeof(hr_problem_summary *));
    if (!problems)
        return false;
    for (uint32_t code = 0; code < plan->problem_count; code++)
        problems[code] = &plan->problems[code].summary;
    job->summary.backend = main_device(&job->devices)->backend->name;
    job->summary.device = job->devices.description;
    job->summary.threads = job->threads;
    job->summary.problems = problems;
    job->summary.problem_count = plan->problem_count;
    summary_reset(job);
    return true;
}

void summary_reset(hr_job *job)
{
    const struct plan *plan = &job->plan;
    job->summary.events = job->summary.bad_events = 0;
    for (uint32_t code = 0; code < plan->problem_count; code++) {
        struct problem *problem = &plan->problems[code];
        problem->summary = (hr_problem_summary){.name = problem->name, .help = problem->help};
    }
    for (size_t i = 0; i < plan->step_count; i++) {
        struct node *step = plan->steps[i];
        step->summary = (hr_step_summary){.name = step->name, .type = step->type};
    }
    for (struct slot *slot = job->slots; slot < job->slots + job->slot_count; slot++) {
        memset(slot->work->step_seconds, 0, plan->step_count * sizeof(double));
        memset(slot->work->bytes_copied_to, 0, sizeof slot->work->bytes_copied_to);
    }
}

void summary_add_steps(hr_job *job, const hr_batch *batch)
{
    for (size_t i = 0; i < job->plan.step_count; i++) {
        hr_step_summary *summary = &job->plan.steps[i]->summary;
        summary->events += batch->tallies[i].events;
        summary->input_bytes += batch->tallies[i].input_bytes;
        summary->output_bytes += batch->tallies[i].output_bytes;
    }
}

void summary_add_problems(hr_job *job, const hr_batch *work)
{
    const uint32_t *counts = work->problems;
    job->summary.events += work->events.count;
    for (uint32_t event = 0; work->bad && event < work->events.count; event++)
        job->summary.bad_events += work->bad[event];
    for (uint32_t code = 0; code < job->plan.problem_count; code++) {
        uint64_t cases = 0, events = 0;
        for (uint32_t event = 0; event < work->events.count; event++, counts++) {
            cases += *counts;
            events += *counts > 0;
        }
        job->plan.problems[code].summary.count += cases;
        job->plan.problems[code].summary.events += events;
    }
}

void summary_take_times(hr_job *job)
{
    struct plan *plan = &job->plan;
    for (size_t i = 0; i < plan->step_count; i++) {
        struct node *step = plan->steps[i];
        double seconds = 0;
        for (struct slot *slot = job->slots; slot < job->slots + job->slot_count; slot++) {
            seconds += slot->sources->step_seconds[i] + slot->work->step_seconds[i];
            slot->sources->step_seconds[i] = slot->work->step_seconds[i] = 0;
        }
        step->summary.seconds += seconds;
        provenance_set(plan, region_format(&plan->region, "microseconds.%s", step->name),
                       region_format(&plan->region, "%.0f", 1e6 * seconds));
    }
}

/* To compare a module with itself shows nothing, so a validation does not list that. */
static bool is_listed(const hr_job *job, const struct node *step)
{
    if (job->is_validating)
        return job->devices.gpu_count > 0 ? !step->stays_on_cpu : !node_is_host_code(step);
    return !job->replay || step->section->kind == SECTION_MODULE;
}

static void list_steps(hr_job *job)
{
    struct plan *plan = &job->plan;
    const hr_step_summary **steps =
        region_alloc(&plan->region, plan->step_count, sizeof(hr_step_summary *));
    job->summary.steps = steps;
    job->summary.step_count = 0;
    for (size_t i = 0; steps && i < plan->step_count; i++) {
        struct node *step = plan->steps[i];
        if (is_listed(job, step))
            steps[job->summary.step_count++] = &step->summary;
    }
}

static void list_conditions(hr_job *job)
{
    struct plan *plan = &job->plan;
    const hr_step_summary **loaded =
        region_alloc(&plan->region, plan->conditions_count, sizeof(hr_step_summary *));
    job->summary.conditions = loaded;
    job->summary.conditions_count = 0;
    for (size_t i = 0; loaded && i < plan->conditions_count; i++)
        if (plan->conditions[i]->summary.events > 0)
            loaded[job->summary.conditions_count++] = &plan->conditions[i]->summary;
}

void summary_finish(hr_job *job)
{
    hr_summary *summary = &job->summary;
    summary_take_times(job);
    list_steps(job);
    list_conditions(job);
    summary->skipped_files = job->plan.skipped_files;
    summary->skipped_file_count = job->plan.skipped_file_count;
    summary->uploaded_bytes = summary->downloaded_bytes = 0;
    summary->host_pool_bytes = summary->gpu_pool_bytes = 0;
    for (const struct slot *slot = job->slots; slot < job->slots + job->slot_count; slot++) {
        const hr_batch *work = slot->work;
        summary->uploaded_bytes += work->bytes_copied_to[ON_DEVICE];
        summary->downloaded_bytes += work->bytes_copied_to[ON_HOST];
        summary->host_pool_bytes +=
            slot->sources->arenas[ON_HOST].reserved + work->arenas[ON_HOST].reserved;
        summary->gpu_pool_bytes += work->arenas[ON_DEVICE].reserved;
    }
}
