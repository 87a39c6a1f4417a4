/* A step never sees an event that is masked, or that one of its inputs has lost. */
#include "run/batch.h"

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

static void flag_masked(hr_batch *batch, const struct binding *select, bool **unseen)
{
    const struct product *mask = audience_product(batch, select);
    const uint8_t *pass = buffer_at(batch, mask->columns[select->columns[0]], ON_HOST);
    if (!batch_wait_for_downloads(batch))
        return;
    const uint32_t *offsets = product_offsets(mask);
    for (uint32_t event = 0; event < batch->events.count; event++) {
        uint32_t row = offsets[event];
        while (row < offsets[event + 1] && !pass[row])
            row++;
        if (row == offsets[event + 1])
            flag_event(batch, unseen, event);
    }
}

static void flag_lost(hr_batch *batch, const struct binding *input, bool **unseen)
{
    const bool *lost = batch->rejected[input->label->index];
    for (uint32_t event = 0; lost && event < batch->events.count; event++)
        if (lost[event])
            flag_event(batch, unseen, event);
}

static void flag_wrong_rows(hr_batch *batch, const struct node *node, const struct binding *input,
                            bool **unseen)
{
    for (uint32_t event = 0; event < batch->events.count; event++) {
        if ((*unseen && (*unseen)[event]) ||
            rows_in_event(batch, input, event) == audience_set_rows(batch, input, event))
            continue;
        hr_record_problem(batch, node->row_count_problem, event, 1);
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
        const struct node *provider = label_provider_at(label, moment, &span);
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
    bool *unseen = NULL, lacks_conditions = false;
    if (node->mask)
        flag_masked(batch, node->mask, &unseen);
    for (const struct binding *binding = node->bindings; binding < end; binding++) {
        /* An output does take the events that have lost their rows. */
        if (binding_is_input(binding) && node->section->kind != SECTION_OUTPUT)
            flag_lost(batch, binding, &unseen);
        lacks_conditions |= binding_is_read(binding) && !audience_product(batch, binding);
    }
    if (lacks_conditions)
        require_conditions(batch, node, unseen);
    for (const struct binding *binding = node->bindings; binding < end; binding++)
        if (binding_is_input(binding) && binding_has_set_rows(binding))
            flag_wrong_rows(batch, node, binding, &unseen);
    return unseen;
}
