/* Runs each batch a second time, on the CPU, and compares what each module made. The first module
 * to differ had the same inputs both times, so it is the one at fault. */
#include "run/run.h"

#include <string.h>

#define DIFFERS "[module %s] (%s) differs: "

struct pair {
    hr_batch *work;
    const struct node *node;
    const hr_label *label;
    const struct product *ours, *theirs;
};

static const char *twin_name(const hr_batch *work)
{
    return work->devices[ON_DEVICE] ? "on the CPU" : "with the reference kernels";
}

static void compare_rows(const struct pair *pair)
{
    const uint32_t *ours = product_offsets(pair->ours), *theirs = product_offsets(pair->theirs);
    uint32_t e = 0;
    while (e < pair->ours->events && ours[e + 1] == theirs[e + 1])
        e++;
    if (e < pair->ours->events)
        batch_blame(pair->work, BATCH_DIFFERS, pair->work->events.ids[e],
                    DIFFERS "%s has %u rows, but %u %s", pair->node->name, pair->node->type,
                    pair->label->name, ours[e + 1] - ours[e], theirs[e + 1] - theirs[e],
                    twin_name(pair->work));
}

/* Sums belong to no event, and are put down to the batch's first. */
static void name_place(const struct pair *pair, const hr_column *column, size_t index,
                       uint32_t *event, char place[MESSAGE_SIZE])
{
    const uint32_t row = (uint32_t)(index / column->width);
    *event = 0;
    if (pair->label->sums) {
        snprintf(place, MESSAGE_SIZE, "%s, bin %u, over %u events from this one", pair->label->name,
                 row, pair->work->events.count);
        return;
    }
    const uint32_t *offsets = product_offsets(pair->ours);
    while (offsets[*event + 1] <= row)
        ++*event;
    char element[32] = "";
    if (column->width > 1)
        snprintf(element, sizeof element, "[%zu]", index % column->width);
    snprintf(place, MESSAGE_SIZE, "%s.%s%s, row %u", pair->label->name, column->name, element,
             row - offsets[*event]);
}

static void compare_column(const struct pair *pair, uint32_t c)
{
    const hr_column *column = &pair->ours->type->columns[c];
    const char *ours = pair->ours->columns[c]->at[ON_HOST];
    const char *theirs = pair->theirs->columns[c]->at[ON_HOST];
    if (memcmp(ours, theirs, pair->ours->rows * hr_row_bytes(column)) == 0)
        return;
    size_t byte = 0;
    while (ours[byte] == theirs[byte])
        byte++;
    const size_t index = byte / (hr_row_bytes(column) / column->width);
    const int digits = column->element == HR_F32 ? 9 : 17;
    uint32_t event;
    char place[MESSAGE_SIZE];
    name_place(pair, column, index, &event, place);
    batch_blame(pair->work, BATCH_DIFFERS, pair->work->events.ids[event],
                DIFFERS "%s, is %.*g, but %.*g %s", pair->node->name, pair->node->type, place,
                digits, hr_number_at(ours, column->element, index), digits,
                hr_number_at(theirs, column->element, index), twin_name(pair->work));
}

static void compare_output(hr_batch *work, const struct node *node, const hr_label *label)
{
    const struct pair pair = {work, node, label, work->products[label->index],
                              work->twin->products[label->index]};
    if (!label->sums)
        compare_rows(&pair);
    for (uint32_t c = 0; c < label->type->column_count && !hr_failed(work); c++)
        compare_column(&pair, c);
}

static void compare_problem(hr_batch *work, const struct node *node, uint32_t code)
{
    const size_t first = (size_t)code * work->events.count;
    const uint32_t *ours = work->problems + first, *theirs = work->twin->problems + first;
    for (uint32_t e = 0; e < work->events.count; e++)
        if (ours[e] != theirs[e])
            batch_blame(work, BATCH_DIFFERS, work->events.ids[e],
                        DIFFERS "it counts %s %u times, but %u %s", node->name, node->type,
                        work->plan->problems[code].name, ours[e], theirs[e], twin_name(work));
}

void validate_batch(hr_batch *work)
{
    const struct plan *plan = work->plan;
    if (hr_failed(work->twin))
        hr_fail(work, "%s: %s", twin_name(work), work->twin->message);
    for (size_t s = 0; s < plan->step_count && !hr_failed(work); s++) {
        const struct node *node = plan->steps[s];
        for (size_t i = 0; node->section->kind == SECTION_MODULE && i < node->binding_count; i++) {
            const struct binding *binding = &node->bindings[i];
            if (binding->field.kind == HR_FIELD_PROBLEM)
                compare_problem(work, node, binding->problem);
            else if (field_is_made(&binding->field))
                compare_output(work, node, binding->label);
        }
    }
}

static bool create_twins(hr_job *job)
{
    const bool has_gpu = job->devices.gpu_count > 0;
    if (!has_gpu && !device_open_reference(&job->reference, &job->plan))
        return false;
    for (struct slot *slot = job->slots; slot < job->slots + job->slot_count; slot++)
        slot->work->twin = batch_create(&job->plan, has_gpu ? &job->devices.host : &job->reference);
    return job->plan.log.status == HR_OK;
}

hr_status hr_job_validate(hr_job *job, const char **difference)
{
    struct plan *plan = &job->plan;
    if (job_claim(job) && create_twins(job)) {
        job->is_validating = true;
        plan->settings.on_bad_event = BAD_EVENT_FLAG;
        for (hr_label *label = plan->labels; label; label = label->next)
            label->is_kept = label->index != NOT_NEEDED && !label->is_conditions;
        job_run_events(job);
    }
    *difference = job->difference;
    return job_final_status(job);
}
