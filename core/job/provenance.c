/* What an output records about the job that made it. */
#include "job/plan.h"

#include <stdlib.h>
#include <string.h>

bool provenance_add(struct plan *plan, const char *key, const char *value)
{
    if (!key || !value)
        return true;
    for (size_t i = 0; i < plan->fact_count; i++)
        if (strcmp(plan->facts[i].key, key) == 0)
            return strcmp(plan->facts[i].value, value) == 0;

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

static void add_job_text(struct plan *plan)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out)
        resolved_print(plan, out);
    const bool written = out && !ferror(out);
    if (out && fclose(out) == 0 && written && text)
        provenance_add(plan, "job", text);
    else
        log_failure(&plan->log, "out of memory");
    free(text);
}

void provenance_add_job(struct plan *plan)
{
    add_job_text(plan);
    provenance_add(plan, "hetreco", PACKAGE_VERSION);
    provenance_add(plan, "compiler", __VERSION__);
    for (const struct plugin *plugin = plan->loader.plugins; plugin; plugin = plugin->next)
        provenance_add(plan, region_format(&plan->region, "plugin.%s", plugin->descriptor.name),
                       plugin->descriptor.version);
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
    }
}
