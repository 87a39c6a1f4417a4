/* Which of the sources' events are this process's to do: after skip_events, up to max_events, in
 * its shard, and not yet in a part. */
#include "run/run.h"

/* For all the shards that go through these sources together. */
static uint64_t expected_events(const hr_job *job)
{
    const struct job_settings *settings = &job->plan.settings;
    const uint64_t in_sources = job->feed.expected;
    if (in_sources == 0)
        return settings->max_events < UINT64_MAX ? settings->max_events : 0;
    const uint64_t rest =
        in_sources > settings->skip_events ? in_sources - settings->skip_events : 0;
    return rest < settings->max_events ? rest : settings->max_events;
}

void event_range_update_expectation(hr_job *job)
{
    const struct shard *shard = &job->plan.shard;
    const struct feed *feed = &job->feed;
    const uint64_t ours =
        expected_events(job) / (division_is_by_events(&job->plan) ? shard->count : 1);
    const uint64_t done = shard->resume_at.events > feed->beginning.events
                              ? shard->resume_at.events - feed->beginning.events
                              : 0;
    job->expected_events = ours > done ? ours - done : 0;
}

/* Whether the next event belongs to that shard or a later one. The sources' estimate need not be
 * right: every shard hears the same, so each ends where the next begins. */
static bool has_come_to(const hr_job *job, uint32_t shard)
{
    const uint64_t rank = job->feed.next_index - job->plan.settings.skip_events;
    const uint32_t count = job->plan.shard.count;
    return shard == 0 || (shard < count && rank > 0 &&
                          (double)rank * count >= (double)shard * (double)expected_events(job));
}

void event_range_watch_borders(hr_job *job, hr_batch *batch)
{
    const struct plan *plan = &job->plan;
    struct feed *feed = &job->feed;
    if (!feed->has_begun)
        feed->beginning = feed->passed;
    if (feed->next_index < plan->settings.skip_events)
        return;
    feed->has_ended = feed->next_index - plan->settings.skip_events == plan->settings.max_events;
    if (!division_is_by_events(plan)) {
        feed->has_begun = true;
        return;
    }
    if (feed->next_index > 0 && feed->expected == 0 && plan->settings.max_events == UINT64_MAX)
        hr_fail(batch, "the source does not say how many events it has, so they cannot be divided "
                       "among shards; give their number as job.max_events");
    feed->has_begun |= has_come_to(job, plan->shard.index);
    feed->has_ended |= has_come_to(job, plan->shard.index + 1) || hr_failed(batch);
}

void event_range_pass_event(struct feed *feed)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    const hr_event_id id = feed->waiting.id;
    const uint64_t mixed = (feed->passed.ids + moment_of(id)) * odd + id.event;
    feed->passed = (struct position){feed->passed.events + 1, (mixed ^ mixed >> 32) * odd};
    feed->is_waiting = false;
}

/* A file may have been skipped in one attempt and not in the other. */
void event_range_check_resumption(hr_job *job, hr_batch *batch)
{
    const struct shard *shard = &job->plan.shard;
    const struct feed *feed = &job->feed;
    const bool is_there = feed->passed.events == shard->resume_at.events;
    if (is_there ? feed->passed.ids != shard->resume_at.ids
                 : feed->has_ended && feed->passed.events < shard->resume_at.events)
        hr_fail(batch,
                "cannot resume %s: its inputs do not give the events that they gave "
                "before; " BEGIN_AGAIN,
                shard->outputs[0].folder);
}
