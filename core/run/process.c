/* Takes some events through the graph. It has no side effects, so it can be repeated. */
#include "run/run.h"

static void inherit_problems(hr_batch *work, const struct input *input, uint32_t first)
{
    for (uint32_t code = 0; input->problems && code < work->plan->problem_count; code++) {
        const uint32_t *counts = &input->problems[(size_t)code * input->events.count + first];
        for (uint32_t event = 0; event < work->events.count; event++)
            if (counts[event] > 0)
                problems_add(work, code, event, counts[event]);
    }
}

static void borrow_products(hr_batch *work, const struct input *input, uint32_t first)
{
    for (const hr_label *label = work->plan->labels; label; label = label->next) {
        if (label->index == NOT_NEEDED || !input->products[label->index])
            continue;
        struct product **product = &work->products[label->index];
        *product = product_borrow(work, input->products[label->index], first, work->events.count);
        if (*product && label->owner)
            check_product(work, label);
    }
}

static void release_spent_products(hr_batch *work, const struct node *node)
{
    for (size_t i = 0; i < node->binding_count; i++) {
        const hr_label *label = node->bindings[i].label;
        if (!label || label->is_conditions || label->is_kept || label->last_user != node)
            continue;
        product_release(work, work->products[label->index]);
        work->products[label->index] = NULL;
    }
}

static void bring_to_host(hr_batch *work, const struct product *product)
{
    for (uint32_t c = 0; product && c < product->type->column_count; c++)
        buffer_at(work, product->columns[c], ON_HOST);
}

static void finish_products(hr_batch *work)
{
    const struct plan *plan = work->plan;
    for (const hr_label *label = plan->labels; label; label = label->next)
        if (label->is_kept)
            bring_to_host(work, work->products[label->index]);
    for (size_t i = 0; i < plan->step_count; i++)
        buffer_at(work, work->uncounted[i].counts, ON_HOST);
    if (!batch_wait(work))
        return;

    sums_check(work);
    bool *never_rejected = NULL;
    for (size_t i = 0; i < plan->step_count; i++)
        problems_count(work, plan->steps[i], &never_rejected);
    work->products[plan->problems_label->index] = problems_as_product(work);
}

void process_events(hr_batch *work, const struct input *input, uint32_t first, uint32_t count,
                    size_t memory_limit)
{
    const struct plan *plan = work->plan;
    const hr_events events = {input->events.first_index + first, count, input->events.ids + first};
    batch_reset(work);
    work->memory_limit = memory_limit;
    if (!batch_begin(work, events))
        return;
    inherit_problems(work, input, first);
    borrow_products(work, input, first);
    for (size_t i = 0; i < plan->step_count && !hr_failed(work); i++) {
        if (plan->steps[i]->section->kind != SECTION_MODULE)
            continue;
        if (plan->settings.debug)
            unfilled_run_twice(work, plan->steps[i]);
        else
            step_run(work, plan->steps[i]);
        release_spent_products(work, plan->steps[i]);
    }
    if (hr_failed(work))
        batch_wait(work);
    else
        finish_products(work);
    if (work->twin && !hr_failed(work)) {
        work->twin->conditions = work->conditions;
        process_events(work->twin, input, first, count, 0);
        validate_batch(work);
    }
}
