/* A shard runs the scheduler once for each part. A finished part goes to the disk on a thread of
 * its own, while the next is made. */
#include "base/clock.h"
#include "run/run.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct commit {
    hr_job *job;
    struct checkpoint checkpoint;
    pthread_t thread;
    bool is_begun, has_thread;
    int error;
};

void parts_open(hr_job *job)
{
    struct plan *plan = &job->plan;
    struct shard *shard = &plan->shard;
    if (!plan->site.sandbox)
        staging_check(plan);
    plan->division.recipe = plan_text(plan, recipe_print_job);
    shard->inputs = plan_text(plan, recipe_print_inputs);
    if (plan->log.status == HR_OK)
        checkpoints_follow(plan);
    job->summary.shard =
        slice_keep(&plan->region, slice_of(shard_name(shard->index, shard->count).text));
    job->summary.earlier_parts = shard->part;
    job->summary.was_finished = shard->is_finished;
}

uint64_t parts_room(hr_job *job)
{
    struct part_limits *part = &job->part;
    if (!part->is_set)
        return UINT64_MAX;
    const uint64_t most = part->most_events;
    part->is_reached |= part->fed > 0 && (part->fed >= most || clock_seconds() > part->deadline);
    if (part->is_reached)
        return 0;
    return most > part->fed ? most - part->fed : 1;
}

static uint64_t stored_bytes(const hr_batch *work, const hr_label *label)
{
    return product_bytes(work->products[label->index]) + work->events.count * sizeof(uint64_t);
}

void parts_add_batch(hr_job *job, const hr_batch *work)
{
    const struct plan *plan = &job->plan;
    struct part_limits *part = &job->part;
    part->events += work->events.count;
    part->bytes +=
        work->events.count * sizeof(hr_event_id) + stored_bytes(work, plan->problems_label);
    for (const hr_label *label = plan->labels; label; label = label->next)
        if (label->is_kept && !label->sums)
            part->bytes += stored_bytes(work, label);
    const double share = (double)plan->settings.part_size / (double)part->bytes;
    part->most_events = (uint64_t)(share * (double)part->events);
}

static void begin_part(hr_job *job)
{
    struct plan *plan = &job->plan;
    struct part_limits *part = &job->part;
    part->is_reached = false;
    part->fed = part->events = part->bytes = 0;
    part->deadline = clock_seconds() + plan->settings.part_seconds;
    for (const hr_label *label = plan->labels; label; label = label->next)
        if (label->sums && label->sums->values)
            memset((int64_t *)label->sums->values, 0, label->sums->count * sizeof(int64_t));

    job_open_outputs(job);
    for (size_t i = 0; i < plan->shard.output_count && plan->log.status == HR_OK; i++) {
        struct shard_output *output = &plan->shard.outputs[i];
        if (!output->is_staged)
            log_mistake(&plan->log, output->node->section->origin,
                        "%s cannot write in parts: it does not call hr_stage_file for %s",
                        output->node->type, output->path);
        output->is_staged = false;
    }
}

static const char *position_text(struct plan *plan, struct position position)
{
    return region_format(&plan->region, "event %" PRIu64 ", ids %016" PRIx64, position.events,
                         position.ids);
}

/* Each part begins with the very text that the one before it ends with, in the next shard too. */
static void record_part(hr_job *job, struct checkpoint checkpoint, struct position from)
{
    struct plan *plan = &job->plan;
    struct region *region = &plan->region;
    const struct shard *shard = &plan->shard;
    const char *begins = position_text(plan, checkpoint.part == 0 ? job->feed.beginning : from);
    const char *ends = position_text(plan, checkpoint.end);
    if (plan->division.file_count > 0 && checkpoint.part == 0)
        begins = region_format(region, "file %zu", shard->begin_file);
    if (plan->division.file_count > 0 && checkpoint.is_last)
        ends = region_format(region, "file %zu", shard->end_file);
    provenance_set(
        plan, "part",
        region_format(region, "%u%s", checkpoint.part, checkpoint.is_last ? ", the last" : ""));
    provenance_set(plan, "part.begins", begins);
    provenance_set(plan, "part.ends", ends);
}

static void record_shard(struct plan *plan)
{
    const char *recipe = plan->division.recipe;
    const uLong checksum = crc32_z(0, (const Bytef *)recipe, strlen(recipe));
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    provenance_add(plan, "host", host);
    provenance_add(plan, "shard",
                   region_format(&plan->region, "%u/%u", plan->shard.index, plan->shard.count));
    provenance_add(plan, "shard.folder", file_outside_sandbox(plan, plan->config.folder));
    provenance_add(plan, "shard.recipe", region_format(&plan->region, "%08lx", checksum));
}

static void *run_commit(void *context)
{
    struct commit *commit = context;
    commit->error = part_commit(&commit->job->plan, commit->checkpoint);
    if (commit->error != 0)
        commit->job->is_stopping = true;
    return NULL;
}

static void begin_commit(struct commit *commit, struct checkpoint checkpoint)
{
    commit->checkpoint = checkpoint;
    commit->is_begun = true;
    commit->has_thread = pthread_create(&commit->thread, NULL, run_commit, commit) == 0;
    if (!commit->has_thread)
        run_commit(commit);
}

static void give_way(struct plan *plan, uint32_t part)
{
    log_failure(&plan->log, "another process has written part %u of %s, so this one gives way",
                part, plan->shard.outputs[0].folder);
}

static void end_commit(struct commit *commit)
{
    struct plan *plan = &commit->job->plan;
    const char *folder = plan->shard.outputs[0].folder;
    if (!commit->is_begun)
        return;
    commit->is_begun = false;
    if (commit->has_thread)
        pthread_join(commit->thread, NULL);
    if (commit->error == EEXIST)
        give_way(plan, commit->checkpoint.part);
    else if (commit->error != 0)
        log_failure(&plan->log, "cannot write part %u of %s: %s", commit->checkpoint.part, folder,
                    strerror(commit->error));
    else
        commit->job->summary.parts++;
}

/* False if there is nothing to commit. */
static bool make_part(hr_job *job, struct position from, struct checkpoint *checkpoint)
{
    struct plan *plan = &job->plan;
    begin_part(job);
    if (plan->log.status == HR_OK)
        scheduler_run(job);
    *checkpoint = (struct checkpoint){.part = plan->shard.part,
                                      .token = plan->shard.token,
                                      .is_last = job->feed.has_ended,
                                      .end = job->feed.passed};
    if (plan->log.status != HR_OK || (job->part.fed == 0 && !checkpoint->is_last))
        return false;
    checkpoint->other_files = plan_text(plan, recipe_print_other_files);
    record_part(job, *checkpoint, from);
    summary_take_times(job);
    job_finish_outputs(plan, true);
    return plan->log.status == HR_OK;
}

void parts_run(hr_job *job)
{
    struct plan *plan = &job->plan;
    struct shard *shard = &plan->shard;
    shard_prepare(plan);
    record_shard(plan);
    job->part.most_events = UINT64_MAX;
    struct commit commit = {.job = job};
    struct checkpoint checkpoint = {.end = shard->resume_at};
    while (plan->log.status == HR_OK && !shard->is_finished && !job->is_stopping) {
        const bool is_made = make_part(job, checkpoint.end, &checkpoint);
        end_commit(&commit);
        if (!is_made || plan->log.status != HR_OK) {
            part_discard(shard, shard->part);
            if (commit.error == 0 && part_counts(shard, shard->part))
                give_way(plan, shard->part);
            break;
        }
        begin_commit(&commit, checkpoint);
        shard->part++;
        shard->is_finished = checkpoint.is_last;
    }
    end_commit(&commit);
    if (plan->log.status == HR_OK && !shard->is_finished)
        log_warning(&plan->log, "stopped early: --resume goes on after the %u parts in %s",
                    shard->part, shard->outputs[0].folder);
}
