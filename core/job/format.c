/* What sources and outputs may ask of their hr_setup through format.h. */
#include "job/plan.h"

#include <string.h>

const hr_product_type *hr_find_type(hr_setup *setup, const char *name)
{
    const hr_owned_type *owned = registry_find(&setup->plan->loader, name);
    if (owned)
        return owned->type;
    for (const struct node *node = setup->plan->nodes; node; node = node->next) {
        for (size_t i = 0; i < node->binding_count; i++) {
            const hr_product_type *type = node->bindings[i].field.type;
            if (type && strcmp(type->name, name) == 0)
                return type;
        }
    }
    return NULL;
}

hr_label *hr_offer_product(hr_setup *setup, const char *name, const hr_product_type *type)
{
    if (setup->node->section->kind != SECTION_SOURCE || plan_has_graph(setup->plan)) {
        hr_refuse(setup, NULL, "%s calls hr_offer_product, which is for a source's `setup`",
                  setup->node->type);
        return NULL;
    }
    return label_add(setup->node, name, type, setup->node->section->origin);
}

hr_need hr_need_of(const hr_label *label)
{
    if (!label || label->index == NOT_NEEDED)
        return HR_UNUSED;
    return label->is_kept || label->is_read_whole ? HR_KEPT : HR_READ_BY_MODULES;
}

uint32_t hr_inherit_problem(hr_setup *setup, const char *name)
{
    struct plan *plan = setup->plan;
    if (setup->node->section->kind != SECTION_SOURCE || plan->has_all_problems) {
        hr_refuse(setup, NULL, "%s calls hr_inherit_problem, which is for a source's `open`",
                  setup->node->type);
        return 0;
    }
    const char *full_name = region_format(&plan->region, "%s.%s", setup->node->name, name);
    for (uint32_t code = 0; full_name && code < plan->problem_count; code++)
        if (plan->problems[code].name && strcmp(plan->problems[code].name, full_name) == 0)
            return code;
    return plan_add_problem(plan, setup->node, name, "recorded in the input", false);
}

const hr_contents *hr_output_contents(hr_setup *setup)
{
    return &setup->node->contents;
}
