/* What an output records about the job that made it. */
#include "job/plan.h"

#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "GCC " __VERSION__
#endif

static hr_fact *find(const struct plan *plan, const char *key)
{
    for (size_t i = 0; i < plan->fact_count; i++)
        if (strcmp(plan->facts[i].key, key) == 0)
            return &plan->facts[i];
    return NULL;
}

bool provenance_add(struct plan *plan, const char *key, const char *value)
{
    if (!key || !value)
        return true;
    const hr_fact *known = find(plan, key);
    if (known)
        return strcmp(known->value, value) == 0;

    const hr_fact fact = {slice_keep(&plan->region, slice_of(key)),
                          slice_keep(&plan->region, slice_of(value))};
    hr_fact *grown = reallocarray(plan->facts, plan->fact_count + 1, sizeof *grown);
    if (!grown) {
        log_failure(&plan->log, "out of memory");
        return true;
    }
    plan->facts = grown;
    if (fact.key && fact.value)
        grown[plan->fact_count++] = fact;
    return true;
}

void provenance_set(struct plan *plan, const char *key, const char *value)
{
    if (!provenance_add(plan, key, value) && (value = slice_keep(&plan->region, slice_of(value))))
        find(plan, key)->value = value;
}

void provenance_add_job(struct plan *plan)
{
    provenance_add(plan, "job", plan_text(plan, resolved_print));
    provenance_add(plan, "hetreco", PACKAGE_VERSION);
    provenance_add(plan, "compiler", COMPILER);
    for (const struct plugin *plugin = plan->loader.plugins; plugin; plugin = plugin->next)
        provenance_add(plan, region_format(&plan->region, "plugin.%s", plugin->descriptor.name),
                       plugin->descriptor.version);
}

/* So that the shards of two outputs are not merged into one file. */
static void name_output(struct node *output)
{
    hr_contents *contents = &output->contents;
    hr_fact *facts =
        region_alloc(&output->setup.plan->region, contents->fact_count + 1, sizeof *facts);
    if (!facts)
        return;
    memcpy(facts, contents->provenance, contents->fact_count * sizeof *facts);
    facts[contents->fact_count++] = (hr_fact){"shard.output", output->name};
    contents->provenance = facts;
}

/* The outputs get a copy, since the list may grow and move while they run. */
void provenance_publish(struct plan *plan)
{
    hr_fact *facts = region_alloc(&plan->region, plan->fact_count, sizeof *facts);
    const char **names = region_alloc(&plan->region, plan->problem_count, sizeof *names);
    if (!facts || !names)
        return;
    memcpy(facts, plan->facts, plan->fact_count * sizeof *facts);
    for (uint32_t code = 0; code < plan->problem_count; code++)
        names[code] = plan->problems[code].name;
    for (size_t i = 0; i < plan->step_count; i++) {
        hr_contents *contents = &plan->steps[i]->contents;
        contents->problem_names = names;
        contents->problem_count = plan->problem_count;
        contents->provenance = facts;
        contents->fact_count = plan->fact_count;
        if (plan->shard.count > 0 && plan->steps[i]->section->kind == SECTION_OUTPUT)
            name_output(plan->steps[i]);
    }
}
