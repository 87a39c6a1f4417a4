/* Finds the conditions for an event, and decides how long to hold them. */
#include "run/run.h"

#include <stdlib.h>

static void destroy_set(hr_job *job, struct conditions *set)
{
    for (size_t i = 0; set->editions && i < job->plan.product_count; i++)
        edition_release(job, set->editions[i]);
    free(set->editions);
    free(set->products);
    free(set->is_uploaded);
    free(set);
}

static struct conditions *create_set(hr_job *job)
{
    const size_t labels = job->plan.product_count, tables = 1 + job->crew_count;
    struct conditions *set = calloc(1, sizeof *set);
    if (set) {
        set->span = ALWAYS;
        set->editions = calloc(labels, sizeof(struct edition *));
        set->products = calloc(tables * labels, sizeof(struct product *));
        set->is_uploaded = calloc(tables, sizeof *set->is_uploaded);
        if (set->editions && set->products && set->is_uploaded)
            return set;
        destroy_set(job, set);
    }
    log_failure(&job->plan.log, "out of memory");
    return NULL;
}

/* Adds one type to the set, after those that it is made from. False if there is none to be had. */
static bool resolve(hr_job *job, struct conditions *set, const hr_label *label, uint64_t moment)
{
    if (set->editions[label->index])
        return set->products[label->index];
    struct node *node = providers_find(label, moment, &set->span);
    if (!node || !node_is_ready(node))
        return false;

    struct interval valid = node->valid;
    bool has_inputs = true;
    for (size_t i = 0; i < node->binding_count; i++) {
        const hr_label *input = node->bindings[i].label;
        if (!binding_is_read(&node->bindings[i]))
            continue;
        if (resolve(job, set, input, moment))
            valid = interval_overlap(valid, set->editions[input->index]->valid);
        else
            has_inputs = false;
    }
    if (!has_inputs)
        return false;
    struct edition *edition = edition_acquire(job, node, valid, set->products);
    set->editions[label->index] = edition;
    if (edition && edition->host)
        set->products[label->index] = edition->host->products[label->index];
    else
        set->has_failed = true;
    return set->products[label->index];
}

static void lend_to_outputs(hr_job *job, hr_label *label)
{
    struct plan *plan = &job->plan;
    hr_kept_conditions *kept = &label->kept_conditions;
    const struct product *product = job->conditions.timeless->products[label->index];
    const void **columns = region_alloc(&plan->region, kept->type->column_count, sizeof *columns);
    for (uint32_t c = 0; columns && c < kept->type->column_count; c++)
        columns[c] = product->columns[c]->at[ON_HOST];
    kept->rows = product->rows;
    kept->columns = columns;
}

void conditions_load_timeless(hr_job *job)
{
    struct conditions *set = job->conditions.timeless = create_set(job);
    for (const hr_label *label = job->plan.labels; set && label; label = label->next)
        if (label->is_conditions && label->is_wanted && providers_are_timeless(label))
            resolve(job, set, label, 0);
    for (hr_label *label = job->plan.labels; label; label = label->next)
        if (label->kept_conditions.type && job->plan.log.status == HR_OK)
            lend_to_outputs(job, label);
}

static bool was_dropped_lately(const struct conditions_store *store, uint64_t moment)
{
    for (size_t i = 0; i < store->dropped_count && i < MAX_SPARE_CONDITIONS; i++)
        if (interval_has(store->dropped[i], moment))
            return true;
    return false;
}

/* Leaves the set in hand, the spares after it, and those that a batch still uses. */
static void drop_idle_sets(hr_job *job)
{
    struct conditions_store *store = &job->conditions;
    size_t age = 0;
    for (struct conditions **link = &store->sets; *link; age++) {
        struct conditions *set = *link;
        if (age <= store->spares || set->users > 0) {
            link = &set->next;
            continue;
        }
        *link = set->next;
        store->dropped[store->dropped_count++ % MAX_SPARE_CONDITIONS] = set->span;
        destroy_set(job, set);
    }
}

static struct conditions *load_set(hr_job *job, uint64_t moment)
{
    struct conditions *set = create_set(job);
    for (size_t s = 0; set && s < job->plan.step_count; s++) {
        const struct node *step = job->plan.steps[s];
        for (size_t i = 0; i < step->binding_count; i++) {
            const hr_label *label = step->bindings[i].label;
            if (label && label->is_conditions)
                resolve(job, set, label, moment);
        }
    }
    return set;
}

/* Puts the set for this moment first. If the input has come back to one older than the spares, it
 * is worth holding one more, even where a slow batch has happened to keep it. */
static struct conditions *move_to(hr_job *job, uint64_t moment)
{
    struct conditions_store *store = &job->conditions;
    struct conditions **link = &store->sets;
    size_t age = 0;
    for (; *link && !interval_has((*link)->span, moment); age++)
        link = &(*link)->next;
    struct conditions *set = *link;
    const bool has_returned = set ? age > store->spares : was_dropped_lately(store, moment);
    if (has_returned && store->spares < MAX_SPARE_CONDITIONS)
        store->spares++;
    if (set)
        *link = set->next;
    else if (!(set = load_set(job, moment)))
        return NULL;
    set->next = store->sets;
    store->sets = set;
    drop_idle_sets(job);
    return set;
}

struct conditions *conditions_acquire(hr_job *job, uint64_t moment)
{
    struct conditions *set = move_to(job, moment);
    if (!set || set->has_failed)
        return NULL;
    set->users++;
    return set;
}

void conditions_release(struct conditions *set)
{
    if (set)
        set->users--;
}

/* Every edition begins where the interval of some section does. */
void conditions_try_all(hr_job *job)
{
    for (size_t i = 0; i < job->plan.conditions_count; i++)
        move_to(job, job->plan.conditions[i]->valid.first);
}

/* The batches' pools may have filled the GPU by now. They will grow again in what is left. */
static bool upload(hr_job *job, struct edition *edition, struct crew *crew)
{
    char message[MESSAGE_SIZE];
    enum batch_status status = edition_upload(job, edition, crew, message);
    if (status == BATCH_GPU_IS_FULL && job->conditions.sets) {
        job->conditions.spares = 0;
        pthread_rwlock_wrlock(&crew->gpu_memory);
        retry_empty_pools(crew);
        drop_idle_sets(job);
        status = edition_upload(job, edition, crew, message);
        pthread_rwlock_unlock(&crew->gpu_memory);
    }
    if (status != BATCH_OK)
        log_failure(&job->plan.log, "conditions for %s device %u: %s", crew->gpu->backend->name,
                    crew->gpu->info.number, message);
    return status == BATCH_OK;
}

struct product **conditions_for_crew(hr_job *job, struct conditions *set, struct crew *crew)
{
    if (!crew->gpu)
        return set->products;
    const size_t number = (size_t)(crew - job->crews), labels = job->plan.product_count;
    struct product **products = set->products + (1 + number) * labels;
    for (size_t i = 0; i < labels && !set->is_uploaded[number]; i++) {
        struct edition *edition = set->editions[i];
        if (edition && !upload(job, edition, crew))
            return NULL;
        products[i] = edition ? edition->uploads[number]->products[i] : NULL;
    }
    set->is_uploaded[number] = true;
    return products;
}

void conditions_destroy(hr_job *job)
{
    struct conditions_store *store = &job->conditions;
    while (store->sets) {
        struct conditions *set = store->sets;
        store->sets = set->next;
        destroy_set(job, set);
    }
    if (store->timeless)
        destroy_set(job, store->timeless);
    editions_destroy(job);
}
