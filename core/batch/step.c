/* One step on one batch: gather its inputs, allocate its outputs, run it, publish. */
#include "base/clock.h"
#include "batch/batch.h"
#include "batch/trace.h"

#include <string.h>

static void leave_out_events(hr_batch *batch, const bool *unseen)
{
    struct call *call = &batch->call;
    hr_event_id *ids = batch_take(batch, ON_HOST, batch->events.count * sizeof *ids);
    call->ids = ids;
    call->events = 0;
    for (uint32_t event = 0; ids && event < batch->events.count; event++)
        if (!unseen[event])
            ids[call->events++] = batch->events.ids[event];
}

/* Such a node sees its batches one at a time, and only once. */
static bool keeps_state(const struct node *node)
{
    const enum section_kind kind = node->section->kind;
    return kind == SECTION_OUTPUT || (kind == SECTION_SOURCE && !node->module.concurrent);
}

static bool begin_call(hr_batch *batch, const struct node *node, const bool *unseen)
{
    struct call *call = &batch->call;
    const bool has_gpu = batch->devices[ON_DEVICE] && !batch->avoids_gpu;
    *call = (struct call){
        .node = node,
        .place = has_gpu && !node->stays_on_cpu ? ON_DEVICE : ON_HOST,
        .events = batch->events.count,
    };
    if (unseen)
        leave_out_events(batch, unseen);
    const size_t self_size = node->module.fields.self_size;
    call->self = keeps_state(node) ? node->self : batch_take(batch, ON_HOST, self_size);
    call->products = batch_zeroed(batch, node->binding_count, sizeof(struct product *));
    if (hr_failed(batch))
        return false;
    if (!keeps_state(node))
        memcpy(call->self, node->self, self_size);
    return true;
}

static void end_call(hr_batch *batch)
{
    struct call *call = &batch->call;
    const struct node *node = call->node;
    while (call->scratch) {
        struct buffer *scratch = call->scratch;
        call->scratch = scratch->next;
        buffer_release(batch, scratch);
    }
    for (size_t i = 0; call->products && i < node->binding_count; i++)
        if (binding_is_input(&node->bindings[i]))
            product_release(batch, call->products[i]);
    batch_give(batch, ON_HOST, call->products, node->binding_count * sizeof(struct product *));
    if (!keeps_state(node))
        batch_give(batch, ON_HOST, call->self, node->module.fields.self_size);
    *call = (struct call){0};
}

static struct tally *tally_of(const hr_batch *batch)
{
    return &batch->tallies[batch->call.node->step];
}

/* The caller owns the result. */
static struct product *take_input(hr_batch *batch, const struct product *whole, const bool *unseen)
{
    struct product *product = product_share(batch, whole);
    if (unseen)
        product = product_drop_events(batch, product, unseen);
    if (product)
        tally_of(batch)->input_bytes += product_bytes(product);
    return product;
}

static void bind_inputs(hr_batch *batch, const bool *unseen)
{
    struct call *call = &batch->call;
    *tally_of(batch) = (struct tally){.events = call->events};
    for (size_t i = 0; i < call->node->binding_count; i++) {
        const struct binding *binding = &call->node->bindings[i];
        if (!binding_is_read(binding) || binding == call->node->mask)
            continue;
        /* Conditions are already wherever they are read, so binding them changes nothing. */
        struct product *whole = audience_product(batch, binding);
        call->products[i] =
            binding->label->is_conditions ? whole : take_input(batch, whole, unseen);
        if (call->products[i])
            call_bind(batch, i);
        else if (binding->label->is_conditions)
            memset(call->self + binding->field.offset, 0, binding->field.size);
    }
    if (call->place == ON_HOST)
        batch_wait_for_downloads(batch);
}

static void take_rows(hr_batch *batch, const struct binding *binding, struct product *output)
{
    const struct call *call = &batch->call;
    if (binding->rows_of && !binding->rows_of->label->is_conditions) {
        const struct product *model = call->products[binding->rows_of - call->node->bindings];
        output->offsets = buffer_retain(model->offsets);
        for (uint32_t c = 0; c < output->type->column_count; c++)
            if (binding->shared[c] != NO_COLUMN)
                output->columns[c] = buffer_retain(model->columns[binding->shared[c]]);
        product_allocate(batch, output, call->place, model->rows);
        return;
    }
    const uint32_t rows_each = audience_set_rows(batch, binding, 0);
    uint32_t *offsets = product_new_offsets(batch, output);
    for (uint32_t event = 0; offsets && event <= call->events; event++)
        offsets[event] = event * rows_each;
    product_allocate(batch, output, call->place, (uint64_t)call->events * rows_each);
}

static void bind_outputs(hr_batch *batch)
{
    struct call *call = &batch->call;
    for (size_t i = 0; i < call->node->binding_count && !hr_failed(batch); i++) {
        const struct binding *binding = &call->node->bindings[i];
        if (binding->field.kind != HR_FIELD_OUTPUT)
            continue;
        memset(call->self + binding->field.offset, 0, binding->field.size);
        call->products[i] = product_create(batch, binding->field.type, call->events);
        if (!call->products[i] || !binding_has_set_rows(binding))
            continue;
        take_rows(batch, binding, call->products[i]);
        if (!hr_failed(batch)) {
            unfilled_mark(batch, i);
            call_bind(batch, i);
        }
    }
}

static void bind_problems(hr_batch *batch, const bool *unseen)
{
    const struct call *call = &batch->call;
    const struct node *node = call->node;
    const size_t bytes = (size_t)node->problem_count * call->events * sizeof(uint32_t);
    struct buffer *counters = bytes > 0 ? buffer_create(batch, call->place, bytes) : NULL;
    if (!counters)
        return;
    uint32_t *counts = counters->at[call->place];
    batch->devices[call->place]->backend->fill(batch->queues[call->place], counts, 0, bytes);
    batch->uncounted[node->step] = (struct counters){counters, unseen};
    for (size_t i = 0; i < node->binding_count; i++) {
        const struct binding *binding = &node->bindings[i];
        if (binding->field.kind != HR_FIELD_PROBLEM)
            continue;
        const hr_problem problem = {counts + (size_t)(binding->problem - node->first_problem) *
                                                 call->events};
        memcpy(call->self + binding->field.offset, &problem, sizeof problem);
    }
}

static bool can_reject(const hr_batch *batch, const struct node *node)
{
    for (uint32_t i = 0; i < node->problem_count; i++)
        if (batch->plan->problems[node->first_problem + i].rejects)
            return true;
    return false;
}

/* Completes an output that hr_add_rows filled, or that got no rows at all. */
static struct product *finish_output(hr_batch *batch, const struct binding *binding,
                                     struct product *output)
{
    const struct call *call = &batch->call;
    if (!output->offsets && !node_is_host_code(call->node) && call->events > 0) {
        hr_fail(batch,
                "%s never sized its %s; that takes .rows_of, .rows_per_event or hr_size_output",
                call->node->type, binding->field.name);
        return NULL;
    }
    if (!output->offsets)
        return product_empty(batch, output->type, output->events);
    uint32_t *offsets = output->offsets->at[ON_HOST];
    for (uint32_t event = 0; output->is_appended && event < output->events; event++)
        if (offsets[event + 1] < offsets[event])
            offsets[event + 1] = offsets[event];
    return output;
}

static void publish_outputs(hr_batch *batch, bool *unseen)
{
    const struct call *call = &batch->call;
    const struct node *node = call->node;
    bool *rejected = NULL;
    /* A source's batch is not the one whose problems are counted at the end. */
    if (can_reject(batch, node) || node->section->kind == SECTION_SOURCE)
        problems_count(batch, node, &rejected);
    const bool may_have_given_up = rejected;
    for (uint32_t event = 0; unseen && event < batch->events.count; event++)
        if (unseen[event])
            flag_event(batch, &rejected, event);

    for (size_t i = 0; i < node->binding_count && !hr_failed(batch); i++) {
        const struct binding *binding = &node->bindings[i];
        if (binding->field.kind != HR_FIELD_OUTPUT)
            continue;
        if (!may_have_given_up)
            unfilled_check(batch, i);
        struct product *output = finish_output(batch, binding, call->products[i]);
        if (unseen)
            output = product_restore_events(batch, output, unseen, batch->events.count);
        if (rejected)
            output = product_clear_events(batch, output, rejected);
        if (output)
            tally_of(batch)->output_bytes += product_bytes(output);
        batch->products[binding->label->index] = output;
        batch->rejected[binding->label->index] = rejected;
    }
}

/* On a GPU the host only queues the work, so there a step's time is what the GPU measures. */
static void run_on_gpu(hr_batch *batch)
{
    struct call *call = &batch->call;
    trace_gpu(batch, call->node->name, &batch->step_seconds[call->node->step]);
    call->is_running = true;
    call->node->module.run(batch, call->self);
    call->is_running = false;
    trace_gpu(batch, NULL, NULL);
}

static void run_module(hr_batch *batch)
{
    const struct call *call = &batch->call;
    const hr_module *module = &call->node->module;
    if (call->place == ON_DEVICE)
        run_on_gpu(batch);
    else if (module->run_cpu && batch->devices[ON_HOST]->info.allows_run_cpu)
        module->run_cpu(batch, call->self);
    else
        module->run(batch, call->self);
}

void step_run(hr_batch *batch, const struct node *node)
{
    if (hr_failed(batch))
        return;
    const double start = clock_seconds();
    bool *unseen = audience_find_unseen(batch, node);
    if (begin_call(batch, node, unseen)) {
        bind_inputs(batch, unseen);
        bind_outputs(batch);
        sums_bind(batch);
        bind_problems(batch, unseen);
        if (!hr_failed(batch) && batch->call.events > 0)
            run_module(batch);
        guards_check(batch, NULL);
        publish_outputs(batch, unseen);
    }
    const enum place place = batch->call.place;
    end_call(batch);
    if (place == ON_HOST)
        batch->step_seconds[node->step] += clock_seconds() - start;
    trace_host(batch, node->name, start);
}

static void take_tables(hr_batch *batch, const bool *unseen)
{
    struct call *call = &batch->call;
    const size_t count = call->node->contents.table_count;
    call->tables = batch_zeroed(batch, count, sizeof(struct product *));
    for (size_t i = 0; call->tables && i < count; i++)
        call->tables[i] = take_input(batch, batch->products[call->node->kept[i]->index], unseen);
}

void step_write(hr_batch *batch, const struct node *node)
{
    const double start = clock_seconds();
    const bool *unseen = audience_find_unseen(batch, node);
    if (begin_call(batch, node, unseen)) {
        bind_inputs(batch, unseen);
        take_tables(batch, unseen);
        audience_list_skipped(batch, unseen);
    }
    if (!hr_failed(batch) && node->module.run)
        node->module.run(batch, batch->call.self);
    guards_check(batch, NULL);
    for (size_t i = 0; batch->call.tables && i < node->contents.table_count; i++)
        product_release(batch, batch->call.tables[i]);
    end_call(batch);
    batch->step_seconds[node->step] += clock_seconds() - start;
    trace_host(batch, node->name, start);
}
