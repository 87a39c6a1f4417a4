/* Labels, and the sections that make them. */
#include "base/suggest.h"
#include "job/plan.h"

#include <string.h>

static bool comes_from_source(const hr_label *label)
{
    return label->producer && label->producer->section->kind == SECTION_SOURCE;
}

/* A module's output hides a source's product of the same label. */
hr_label *label_find(const struct plan *plan, const char *name, bool is_conditions)
{
    hr_label *found = NULL;
    for (hr_label *label = plan->labels; label; label = label->next)
        if (label->is_conditions == is_conditions && strcmp(label->name, name) == 0 &&
            (!found || comes_from_source(found)))
            found = label;
    return found;
}

static hr_label *create_label(struct node *producer, const char *name, const hr_product_type *type)
{
    struct plan *plan = producer->setup.plan;
    hr_label *label = region_alloc(&plan->region, 1, sizeof *label);
    if (!label)
        return NULL;
    hr_label **link = &plan->labels;
    while (*link && strcmp((*link)->name, name) <= 0)
        link = &(*link)->next;
    *label = (hr_label){.next = *link,
                        .name = name,
                        .type = type,
                        .producer = producer,
                        .is_conditions = producer->section->kind == SECTION_CONDITIONS,
                        .index = NOT_NEEDED};
    *link = label;
    return label;
}

/* All the sections that make one type share its label. */
static hr_label *add_conditions(struct node *node, const hr_product_type *type)
{
    hr_label *label = label_find(node->setup.plan, type->name, true);
    label = label ? label : create_label(node, type->name, type);
    return label && providers_add(label, node, type) ? label : NULL;
}

hr_label *label_add(struct node *producer, const char *name, const hr_product_type *type,
                    struct origin origin)
{
    struct plan *plan = producer->setup.plan;
    const enum section_kind kind = producer->section->kind;
    if (kind == SECTION_CONDITIONS)
        return add_conditions(producer, type);
    const hr_label *rival = kind == SECTION_SOURCE ? NULL : label_find(plan, name, false);
    if (rival && !comes_from_source(rival))
        log_mistake(&plan->log, origin, "both '%s' and '%s' make %s", rival->producer->name,
                    producer->name, name);
    if (strcmp(name, HR_PROBLEMS_LABEL) == 0)
        log_mistake(&plan->log, origin, "the label '%s' is reserved", name);
    return create_label(producer, name, type);
}

bool label_may_be_hidden(const struct plan *plan, bool is_conditions)
{
    for (const struct node *node = plan->nodes; node; node = node->next) {
        const enum section_kind kind = node->section->kind;
        if (node->is_broken && kind < SECTION_OUTPUT &&
            (kind == SECTION_CONDITIONS) == is_conditions &&
            (!node->self || kind == SECTION_SOURCE))
            return true;
    }
    return false;
}

void label_report_missing(struct plan *plan, const char *name, const char *key,
                          struct origin origin)
{
    if (label_may_be_hidden(plan, false))
        return;
    struct suggestion nearest = {.mistyped = name};
    for (const hr_label *label = plan->labels; label && !log_is_full(&plan->log);
         label = label->next)
        if (!label->is_conditions)
            suggest(&nearest, slice_of(label->name));
    log_mistake(&plan->log, origin, "%s: no source or module provides '%s'%s", key, name,
                nearest.text);
}
