/* How many threads and slots a job has, and how large their batches may be. */
#include "run/run.h"

enum { MAX_BATCH_BYTES = 1 << 28, MAX_MEMORY_OF_SEVERAL = 1 << 28 };

void crews_choose_sizes(hr_job *job)
{
    const struct job_settings *settings = &job->plan.settings;
    const struct device_info *device = &main_device(&job->devices)->info;
    uint32_t crew_size = device->queues;
    if (job->devices.gpu_count == 0)
        crew_size = settings->threads > 0 ? settings->threads : cores_granted(&job->plan.site);
    job->crew_count = job->devices.gpu_count > 0 ? job->devices.gpu_count : 1;
    job->threads = job->crew_count * crew_size;
    /* The spare slots let threads go on while a slow batch holds up the delivery. */
    job->slot_count = (size_t)job->crew_count * (crew_size + crew_size / 2);
    const bool is_fixed = settings->batch_events > 0;
    job->batch_events = job->most_batch_events =
        is_fixed ? settings->batch_events : device->batch_events;
    job->batch_bytes = is_fixed ? MAX_BATCH_BYTES : device->batch_bytes;
    /* A small input can grow a thousandfold, as in a jet, and a CPU gains nothing from more. */
    if (!is_fixed && job->devices.gpu_count == 0)
        job->memory_of_several = MAX_MEMORY_OF_SEVERAL;
    if (settings->memory_limit == 0)
        return;
    job->batch_memory = settings->memory_limit / job->slot_count + 1;
    if (job->batch_memory < job->batch_bytes)
        job->batch_bytes = job->batch_memory;
}

size_t crews_batch_memory(const hr_job *job, uint32_t events)
{
    return job->batch_memory > 0 || events == 1 ? job->batch_memory : job->memory_of_several;
}

static void create_slot(hr_job *job, struct crew *crew, struct slot *slot)
{
    slot->crew = crew;
    slot->sources = batch_create(&job->plan, &job->devices.host);
    batch_pin(slot->sources, crew->gpu);
    slot->work = batch_create(&job->plan, &job->devices.host);
    batch_pin(slot->work, crew->gpu);
    batch_attach(slot->work, crew->gpu);
}

bool crews_create(hr_job *job)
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
        conditions_for_crew(job, job->conditions.timeless, crew);
        for (size_t i = 0; i < slots_each && plan->log.status == HR_OK; i++)
            create_slot(job, crew, &crew->slots[i]);
    }
    return plan->log.status == HR_OK;
}

void crews_destroy(hr_job *job)
{
    for (size_t i = 0; job->slots && i < job->slot_count; i++) {
        if (job->slots[i].work)
            batch_destroy(job->slots[i].work->twin);
        batch_destroy(job->slots[i].work);
        batch_destroy(job->slots[i].sources);
    }
}
