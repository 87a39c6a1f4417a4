/* What an output records about the job that made it. */
#include "job/plan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void provenance_add(struct plan *plan, const char *key, const char *value)
{
    if (!key || !value)
        return;
    hr_fact *grown = reallocarray(plan->facts, plan->fact_count + 1, sizeof *grown);
    if (!grown) {
        log_failure(&plan->log, "out of memory");
        return;
    }
    plan->facts = grown;
    grown[plan->fact_count++] = (hr_fact){key, value};
}

static void print_paths(FILE *out, hr_files files)
{
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.paths[i];
        const char *quote = "";
        if (strpbrk(path, ",;# \t"))
            quote = strchr(path, '"') ? "'" : "\"";
        fprintf(out, "%s%s%s%s", i > 0 ? ", " : "", quote, path, quote);
    }
}

static void print_binding(FILE *out, const struct node *node, const struct binding *binding)
{
    const char *key = binding->field.name, *text = binding->setting.text;
    const bool is_resolved = node->section->kind == SECTION_JOB && strcmp(key, "include") == 0;
    if (!text || !*text || is_resolved)
        return;
    fprintf(out, "%s = ", key);
    const struct loader *loader = &node->setup.plan->loader;
    const hr_files files = param_paths(&binding->field, node->self);
    if (node->section->kind == SECTION_JOB && strcmp(key, "plugin_path") == 0)
        print_paths(out, (hr_files){loader->folders, list_length(text)});
    else if (files.count > 0)
        print_paths(out, files);
    else
        fputs(text, out);
    fputc('\n', out);
}

static void print_node(FILE *out, const struct node *node)
{
    const enum section_kind kind = node->section->kind;
    if (kind == SECTION_JOB)
        fputs("[job]\n", out);
    else
        fprintf(out, "\n[%s %s]\n", section_words[kind], node->name);
    if (node->plugin)
        fprintf(out, "type = %s\n", node->type);
    if (kind == SECTION_MODULE && node->stays_on_cpu)
        fputs("backend = cpu\n", out);
    for (size_t i = 0; i < node->binding_count; i++)
        print_binding(out, node, &node->bindings[i]);
    const struct entry *keep = section_entry(node->section, "keep");
    if (keep)
        fprintf(out, "keep = %s\n", keep->setting.text);
}

/* One job file, with every default spelt out and every path absolute, of the sections that ran. */
static const char *resolved_job(struct plan *plan)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out) {
        print_node(out, plan->job);
        for (const struct node *node = plan->nodes; node; node = node->next)
            if (node->backend && node->section->entries)
                print_node(out, node);
        for (size_t i = 0; i < plan->step_count; i++)
            print_node(out, plan->steps[i]);
    }
    const bool written = out && !ferror(out);
    const char *kept = NULL;
    if (out && fclose(out) == 0 && written && text)
        kept = slice_keep(&plan->region, slice_of(text));
    else
        log_failure(&plan->log, "out of memory");
    free(text);
    return kept;
}

void provenance_finish(struct plan *plan)
{
    provenance_add(plan, "job", resolved_job(plan));
    provenance_add(plan, "hetreco", PACKAGE_VERSION);
    provenance_add(plan, "compiler", __VERSION__);
    for (const struct plugin *plugin = plan->loader.plugins; plugin; plugin = plugin->next)
        provenance_add(plan, region_format(&plan->region, "plugin.%s", plugin->descriptor.name),
                       plugin->descriptor.version);

    const char **names = region_alloc(&plan->region, plan->problem_count, sizeof *names);
    for (uint32_t code = 0; names && code < plan->problem_count; code++)
        names[code] = plan->problems[code].name;
    for (size_t i = 0; i < plan->step_count; i++) {
        hr_contents *contents = &plan->steps[i]->contents;
        contents->problem_names = names;
        contents->problem_count = plan->problem_count;
        contents->provenance = plan->facts;
        contents->fact_count = plan->fact_count;
    }
}
