/* A step never sees an event that is masked, or that one of its inputs has lost. */
#include "batch/batch.h"

struct product *audience_product(const hr_batch *batch, const struct binding *binding)
{
    const hr_label *label = binding->label;
    return (label->is_conditions ? batch->conditions : batch->products)[label->index];
}

static uint32_t rows_in_event(const hr_batch *batch, const struct binding *binding, uint32_t event)
{
    const struct product *product = audience_product(batch, binding);
    if (binding->label->is_conditions)
        return product ? product->rows : 0;
    return product_offsets(product)[event + 1] - product_offsets(product)[event];
}

uint32_t audience_set_rows(const hr_batch *batch, const struct binding *binding, uint32_t event)
{
    return binding->rows_of ? rows_in_event(batch, binding->rows_of, event)
                            : binding->field.rows_per_event;
}

enum verdict { SELECTED, REFUSED, UNDECIDED };

/* The mask must be on the host. */
static enum verdict mask_verdict(const hr_batch *batch, const struct binding *select,
                                 uint32_t event)
{
    const struct product *mask = audience_product(batch, select);
    const uint8_t *pass = mask->columns[select->columns[0]]->at[ON_HOST];
    const uint32_t *offsets = product_offsets(mask);
    for (uint32_t row = offsets[event]; row < offsets[event + 1]; row++)
        if (pass[row])
            return SELECTED;
    return offsets[event] < offsets[event + 1] ? REFUSED : UNDECIDED;
}

static void flag_masked(hr_batch *batch, const struct binding *select, bool **unseen)
{
    buffer_at(batch, audience_product(batch, select)->columns[select->columns[0]], ON_HOST);
    if (!batch_wait_for_downloads(batch))
        return;
    for (uint32_t event = 0; event < batch->events.count; event++)
        if (mask_verdict(batch, select, event) != SELECTED)
            flag_event(batch, unseen, event);
}

static void flag_those(hr_batch *batch, const bool *flags, bool **unseen)
{
    for (uint32_t event = 0; flags && event < batch->events.count; event++)
        if (flags[event])
            flag_event(batch, unseen, event);
}

/* The counts are what tells a wrong layout from a wrong input, and a problem cannot hold them. */
static void explain_wrong_rows(hr_batch *batch, const struct node *node,
                               const struct binding *input, uint32_t event)
{
    const hr_event_id id = batch->events.ids[event];
    if (atomic_exchange(&batch->plan->has_explained_rows, true))
        return;
    log_warning(&batch->plan->log,
                EVENT_FORMAT ": %s has %u rows, but '%s' needs %u%s%s; such events are bad", id.run,
                id.lumi, id.event, input->label->name, rows_in_event(batch, input, event),
                node->name, audience_set_rows(batch, input, event),
                input->rows_of ? ", as in " : "",
                input->rows_of ? input->rows_of->label->name : "");
}

static void flag_wrong_rows(hr_batch *batch, const struct node *node, const struct binding *input,
                            bool **unseen)
{
    for (uint32_t event = 0; event < batch->events.count; event++) {
        if ((*unseen && (*unseen)[event]) ||
            rows_in_event(batch, input, event) == audience_set_rows(batch, input, event))
            continue;
        explain_wrong_rows(batch, node, input, event);
        problems_add(batch, node->row_count_problem, event, 1);
        flag_event(batch, unseen, event);
    }
}

/* Of the conditions that a node needs, directly or not, the first that no section provides. */
static const hr_label *find_gap(const struct node *node, uint64_t moment)
{
    for (size_t i = 0; i < node->binding_count; i++) {
        const hr_label *label = node->bindings[i].label;
        if (!binding_is_read(&node->bindings[i]) || !label->is_conditions)
            continue;
        struct interval span = ALWAYS;
        const struct node *provider = providers_find(label, moment, &span);
        const hr_label *gap = provider ? find_gap(provider, moment) : label;
        if (gap)
            return gap;
    }
    return NULL;
}

static void require_conditions(hr_batch *batch, const struct node *node, const bool *unseen)
{
    uint32_t event = 0;
    while (unseen && event < batch->events.count && unseen[event])
        event++;
    if (event == batch->events.count)
        return;
    const hr_event_id id = batch->events.ids[event];
    const hr_label *gap = find_gap(node, moment_of(id));
    batch_blame(batch, BATCH_LACKS_CONDITIONS, id,
                "'%s' needs %s, but no [conditions] section of type %s is valid for this event",
                node->name, gap->name, gap->producer->type);
}

bool *audience_find_unseen(hr_batch *batch, const struct node *node)
{
    const struct binding *end = node->bindings + node->binding_count;
    const bool is_output = node->section->kind == SECTION_OUTPUT;
    bool *unseen = NULL, lacks_conditions = false;
    if (node->mask)
        flag_masked(batch, node->mask, &unseen);
    for (const struct binding *binding = node->bindings; binding < end; binding++) {
        /* An output does take the events that have lost their rows. */
        if (binding_is_input(binding) && !is_output)
            flag_those(batch, batch->rejected[binding->label->index], &unseen);
        lacks_conditions |= binding_is_read(binding) && !audience_product(batch, binding);
    }
    if (is_output && batch->plan->settings.on_bad_event == BAD_EVENT_SKIP)
        flag_those(batch, batch->bad, &unseen);
    if (lacks_conditions)
        require_conditions(batch, node, unseen);
    for (const struct binding *binding = node->bindings; binding < end && !hr_failed(batch);
         binding++)
        if (binding_is_input(binding) && binding_has_set_rows(binding))
            flag_wrong_rows(batch, node, binding, &unseen);
    return unseen;
}

void audience_list_skipped(hr_batch *batch, const bool *unseen)
{
    struct call *call = &batch->call;
    const size_t events = batch->events.count, codes = batch->plan->problem_count;
    if (!unseen || !batch->bad)
        return;
    call->skipped = hr_scratch(batch, events * codes, sizeof *call->skipped);
    for (uint32_t event = 0; call->skipped && event < events; event++) {
        if (!unseen[event] || !batch->bad[event] ||
            (call->node->mask && mask_verdict(batch, call->node->mask, event) == REFUSED))
            continue;
        for (uint32_t code = 0; code < codes; code++) {
            const uint32_t count = batch->problems[code * events + event];
            if (count > 0)
                call->skipped[call->skipped_count++] =
                    (hr_skipped_problem){batch->events.ids[event], code, count};
        }
    }
}
