/* The sections that make one type of conditions, each for its interval. */
#include "job/plan.h"

#include <stdlib.h>
#include <string.h>

bool providers_add(hr_label *label, struct node *node, const hr_product_type *type)
{
    struct plan *plan = node->setup.plan;
    if (!types_agree(type, label->type)) {
        log_mistake(&plan->log, node->section->origin, "'%s' and '%s' make %s with other columns",
                    label->producer->name, node->name, type->name);
        return false;
    }
    if (interval_is_empty(node->valid))
        return true;
    const size_t count = label->provider_count;
    const bool is_full = (count & (count - 1)) == 0; /* its room is a power of two */
    if (is_full) {
        struct node **grown =
            region_alloc(&plan->region, count > 0 ? 2 * count : 1, sizeof(struct node *));
        if (!grown)
            return false;
        for (size_t i = 0; i < count; i++)
            grown[i] = label->providers[i];
        label->providers = grown;
    }
    label->providers[label->provider_count++] = node;
    return true;
}

static int by_start(const void *a, const void *b)
{
    const struct node *ours = *(struct node *const *)a, *theirs = *(struct node *const *)b;
    if (ours->valid.first != theirs->valid.first)
        return ours->valid.first < theirs->valid.first ? -1 : 1;
    return strcmp(ours->name, theirs->name);
}

static void report_overlap(struct plan *plan, const struct node *earlier, const struct node *later,
                           const char *type)
{
    const struct origin origin = node_origin(later, "valid"), other = node_origin(earlier, "valid");
    const hr_event_id start = id_at(later->valid.first);
    char line[16] = "";
    if (other.line > 0)
        snprintf(line, sizeof line, ":%u", other.line);
    if (interval_is_always(earlier->valid) || interval_is_always(later->valid))
        log_mistake(&plan->log, origin,
                    "both '%s' and '%s' make %s, so each needs 'valid = RUN-RUN'", earlier->name,
                    later->name, type);
    else
        log_mistake(&plan->log, origin,
                    "valid: '%s' overlaps '%s' (%s%s), which also makes %s, from run %u, lumi %u",
                    later->name, earlier->name, other.file, line, type, start.run, start.lumi);
}

void providers_order(struct plan *plan, hr_label *label)
{
    if (label->provider_count == 0)
        return;
    qsort(label->providers, label->provider_count, sizeof(struct node *), by_start);
    const struct node *furthest = label->providers[0];
    for (size_t i = 1; i < label->provider_count; i++) {
        struct node *node = label->providers[i];
        /* Two sections may clash in several types, which is one mistake. */
        if (node->valid.first <= furthest->valid.last && !node->is_broken) {
            report_overlap(plan, furthest, node, label->name);
            node->is_broken = true;
        }
        if (node->valid.last > furthest->valid.last)
            furthest = node;
    }
}

struct node *providers_find(const hr_label *label, uint64_t moment, struct interval *span)
{
    /* Of those that have begun by then, only the last can still hold. */
    size_t begun = 0;
    for (size_t end = label->provider_count; begun < end;) {
        const size_t middle = (begun + end) / 2;
        if (label->providers[middle]->valid.first <= moment)
            begun = middle + 1;
        else
            end = middle;
    }
    struct node *last = begun > 0 ? label->providers[begun - 1] : NULL;
    if (last && interval_has(last->valid, moment)) {
        *span = interval_overlap(*span, last->valid);
        return last;
    }
    struct interval gap = ALWAYS;
    if (last)
        gap.first = last->valid.last + 1;
    if (begun < label->provider_count)
        gap.last = label->providers[begun]->valid.first - 1;
    *span = interval_overlap(*span, gap);
    return NULL;
}

bool providers_are_timeless(const hr_label *label)
{
    const struct node *node = label->producer;
    if (!interval_is_always(node->valid) || !node_is_ready(node))
        return false;
    for (size_t i = 0; i < node->binding_count; i++)
        if (binding_is_read(&node->bindings[i]) && !providers_are_timeless(node->bindings[i].label))
            return false;
    return true;
}

void providers_warn_of_holes(struct plan *plan, const hr_label *label)
{
    for (size_t i = 1; i < label->provider_count; i++) {
        const struct node *earlier = label->providers[i - 1], *later = label->providers[i];
        const hr_event_id end = id_at(earlier->valid.last), start = id_at(later->valid.first);
        if (end.run == start.run && start.lumi > end.lumi && start.lumi - end.lumi > 1)
            log_warning(&plan->log, "run %u has no %s from lumi %u to %u, between '%s' and '%s'",
                        end.run, label->name, end.lumi + 1, start.lumi - 1, earlier->name,
                        later->name);
    }
}
