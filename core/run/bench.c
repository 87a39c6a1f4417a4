/* hr_job_bench: holds the job's events in memory, as batches of the usual size, and replays them.
 */
#include "base/clock.h"
#include "run/run.h"

#include <stdlib.h>
#include <string.h>

/* Events in memory, cut into batches. */
struct replay {
    hr_batch *memory;
    struct input *inputs;
    size_t count, next;
    double deadline;
    size_t batches_owed; /* it does not end before these */
};

/* One event, where the sources left it. */
struct recorded_event {
    struct product *const *products;
    uint32_t index; /* in those */
    hr_event_id id;
    struct conditions *conditions;
    uint64_t bytes;
};

/* Counts on past its end, by starting again. */
struct recording {
    struct recorded_event *events;
    size_t count, capacity;
    uint64_t bytes;
};

static const struct recorded_event *event_at(const struct recording *recording, uint64_t position)
{
    return &recording->events[position % recording->count];
}

static uint32_t rows_of(const struct recorded_event *event, size_t label)
{
    const uint32_t *offsets = product_offsets(event->products[label]);
    return offsets[event->index + 1] - offsets[event->index];
}

static void record_input(hr_batch *batch, struct recording *recording, struct input input)
{
    const size_t needed = recording->count + input.events.count;
    if (needed > recording->capacity) {
        struct recorded_event *grown = reallocarray(recording->events, 2 * needed, sizeof *grown);
        if (!grown) {
            batch_out_of_memory(batch, "out of memory");
            return;
        }
        recording->events = grown;
        recording->capacity = 2 * needed;
    }
    for (uint32_t i = 0; i < input.events.count; i++) {
        struct recorded_event *event = &recording->events[recording->count++];
        *event = (struct recorded_event){input.products, i, input.events.ids[i], input.conditions,
                                         sizeof event->id};
        for (size_t label = 0; label < batch->plan->product_count; label++)
            if (input.products[label])
                event->bytes += rows_of(event, label) * type_row_bytes(input.products[label]->type);
        recording->bytes += event->bytes;
    }
}

static struct product *join_events(hr_batch *memory, const struct recording *recording,
                                   hr_events events, size_t label)
{
    const hr_product_type *type = recording->events[0].products[label]->type;
    struct product *joined = product_create(memory, type, events.count);
    uint32_t *offsets = product_new_offsets(memory, joined);
    if (!offsets)
        return NULL;
    for (uint32_t e = 0; e < events.count; e++)
        offsets[e + 1] = offsets[e] + rows_of(event_at(recording, events.first_index + e), label);
    if (!product_allocate(memory, joined, ON_HOST, offsets[events.count]))
        return NULL;

    for (uint32_t e = 0; e < events.count; e++) {
        const struct recorded_event *event = event_at(recording, events.first_index + e);
        const struct product *from = event->products[label];
        for (uint32_t c = 0; c < type->column_count; c++) {
            const size_t row_bytes = hr_row_bytes(&type->columns[c]);
            const size_t first_row = product_offsets(from)[event->index];
            memcpy((char *)joined->columns[c]->at[ON_HOST] + offsets[e] * row_bytes,
                   (const char *)from->columns[c]->at[ON_HOST] + first_row * row_bytes,
                   rows_of(event, label) * row_bytes);
        }
    }
    return joined;
}

static struct input copy_events(hr_batch *memory, const struct recording *recording, uint64_t first,
                                uint32_t count)
{
    const size_t label_count = memory->plan->product_count;
    hr_event_id *ids = batch_take(memory, ON_HOST, count * sizeof *ids);
    struct product **products = batch_zeroed(memory, label_count, sizeof(struct product *));
    const hr_events events = {first, count, ids};
    for (uint32_t e = 0; ids && e < count; e++)
        ids[e] = event_at(recording, first + e)->id;
    for (size_t label = 0; products && label < label_count; label++)
        if (recording->events[0].products[label])
            products[label] = join_events(memory, recording, events, label);
    return (struct input){.events = events,
                          .conditions = event_at(recording, first)->conditions,
                          .products = products};
}

static uint32_t batch_length(const hr_job *job, const struct recording *recording, uint64_t first,
                             uint64_t end)
{
    const struct conditions *conditions = event_at(recording, first)->conditions;
    uint32_t count = 0;
    for (uint64_t bytes = 0; first + count < end && !feed_batch_is_full(job, count, bytes);
         count++) {
        const struct recorded_event *event = event_at(recording, first + count);
        if (event->conditions != conditions)
            break;
        bytes += event->bytes;
    }
    return count;
}

static void cut_batches(hr_job *job, struct replay *replay, const struct recording *recording,
                        uint64_t working_set_bytes)
{
    /* Only whole copies, so that every event weighs the same in the result. */
    const uint64_t to_fill_batch = batch_length(job, recording, 0, UINT64_MAX) / recording->count;
    uint64_t copies = (working_set_bytes + recording->bytes - 1) / recording->bytes;
    copies = copies > to_fill_batch ? copies : to_fill_batch;
    copies = copies > 1 ? copies : 1;
    job->summary.working_set_bytes = copies * recording->bytes;

    /* Asking for it all at once refuses an absurd size before anything is copied. */
    hr_batch *memory = replay->memory;
    batch_give(memory, ON_HOST, batch_take(memory, ON_HOST, copies * recording->bytes),
               copies * recording->bytes);
    const uint64_t end = hr_failed(memory) ? 0 : copies * recording->count;
    size_t batches = 0;
    for (uint64_t first = 0; first < end; batches++)
        first += batch_length(job, recording, first, end);
    replay->inputs = batch_zeroed(memory, batches, sizeof *replay->inputs);

    for (uint64_t first = 0; first < end && !hr_failed(memory);) {
        const uint32_t count = batch_length(job, recording, first, end);
        replay->inputs[replay->count++] = copy_events(memory, recording, first, count);
        first += count;
    }
}

static bool record_events(hr_job *job, struct replay *replay, uint64_t working_set_bytes)
{
    struct plan *plan = &job->plan;
    struct recording recording = {0};
    hr_batch *sources = batch_create(plan, &job->devices.host);
    replay->memory = sources ? batch_create(plan, &job->devices.host) : NULL;
    if (!replay->memory)
        goto done;
    batch_pin(replay->memory, job->crews[0].gpu);

    /* The batch is never reset, so it keeps all that the sources put into it. Nor are the
     * conditions released. */
    for (struct input input; !hr_failed(sources) && feed_next(job, sources, &input);) {
        feed_finish(job, sources, &input);
        record_input(sources, &recording, input);
    }
    if (!hr_failed(sources) && recording.count > 0)
        cut_batches(job, replay, &recording, working_set_bytes);

    if (hr_failed(sources) || hr_failed(replay->memory))
        deliver_failure(job, hr_failed(sources) ? sources : replay->memory);
    else if (recording.count == 0 && !job->is_stopping)
        log_failure(&plan->log, "the job has no events to replay");
done:
    free(recording.events);
    batch_destroy(sources);
    return plan->log.status == HR_OK && replay->count > 0;
}

bool replay_next(struct replay *replay, struct input *input)
{
    if (replay->next == replay->count) {
        if (replay->batches_owed == 0 && clock_seconds() >= replay->deadline)
            return false;
        replay->next = 0;
    }
    replay->batches_owed -= replay->batches_owed > 0;
    *input = replay->inputs[replay->next++];
    return true;
}

static bool replay_for(hr_job *job, double seconds, size_t least_batches)
{
    job->replay->next = 0;
    job->replay->batches_owed = least_batches;
    job->replay->deadline = clock_seconds() + seconds;
    return job_run_events(job);
}

/* A slot's pools grow in its first batch, and settle in its second. */
static bool warm_up(hr_job *job, double seconds)
{
    return replay_for(job, 0, job->slot_count) && replay_for(job, seconds, job->slot_count);
}

hr_status hr_job_bench(hr_job *job, double seconds, uint64_t working_set_bytes)
{
    struct replay replay = {0};
    const locale_t callers = uselocale(job->locale);
    if (job_claim(job) && record_events(job, &replay, working_set_bytes)) {
        job->replay = &replay;
        if (warm_up(job, seconds / 10))
            replay_for(job, seconds, 0);
        job->replay = NULL;
    }
    batch_destroy(replay.memory);
    uselocale(callers);
    return job_final_status(job);
}
