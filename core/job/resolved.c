/* A job as one file that repeats it. */
#include "job/plan.h"

#include <ctype.h>
#include <string.h>

/* A folder's name may hold a line break, which must not start a key. */
static void print_item(FILE *out, const char *text)
{
    const char *quote = "";
    if (strpbrk(text, ",;#'\" \t"))
        quote = strchr(text, '"') ? "'" : "\"";
    fputs(quote, out);
    for (const char *c = text; *c; c++)
        fputc(iscntrl((unsigned char)*c) && *c != '\t' ? '?' : *c, out);
    fputs(quote, out);
}

static void print_paths(FILE *out, const struct plan *plan, const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fputs(i > 0 ? ", " : "", out);
        print_item(out, file_outside_sandbox(plan, paths[i]));
    }
}

static void print_binding(FILE *out, const struct node *node, const struct binding *binding)
{
    const struct plan *plan = node->setup.plan;
    const hr_field *field = &binding->field;
    const char *text = binding->setting.text;
    const bool is_job = node->section->kind == SECTION_JOB;
    if (!text || !*text || (is_job && strcmp(field->name, "include") == 0) ||
        (field_is_made(field) && node->section->kind == SECTION_CONDITIONS))
        return;
    fprintf(out, "%s = ", field->name);
    const hr_files files = param_paths(field, node->self);
    if (is_job && strcmp(field->name, "plugin_path") == 0)
        print_paths(out, plan, plan->loader.folders, list_length(text));
    else if (files.count > 0)
        print_paths(out, plan, files.paths, files.count);
    else if (field->kind == HR_FIELD_TEXT && strpbrk(text, ";#"))
        print_item(out, param_text(field, node->self));
    else
        fputs(text, out);
    fputc('\n', out);
}

static void print_key(FILE *out, const struct node *node, const char *key)
{
    const struct entry *entry = section_entry(node->section, key);
    if (entry)
        fprintf(out, "%s = %s\n", key, entry->setting.text);
}

static void print_node(FILE *out, const struct node *node)
{
    const enum section_kind kind = node->section->kind;
    if (kind == SECTION_JOB)
        fputs("[job]\n", out);
    else
        fprintf(out, "\n[%s %s]\n", section_words[kind], node->name);
    print_key(out, node, "type");
    print_key(out, node, "valid");
    if (kind == SECTION_MODULE)
        print_key(out, node, "backend");
    for (size_t i = 0; i < node->binding_count; i++)
        print_binding(out, node, &node->bindings[i]);
    print_key(out, node, "keep");
}

/* A plugin decides how a source reads the types that it owns, even if none of its sections runs. */
static bool only_lends_types(const struct plan *plan, const struct node *node)
{
    if (!node->plugin || node->state == NODE_NEEDED || node->section->kind == SECTION_SOURCE)
        return false;
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i]->plugin == node->plugin)
            return false;
    for (const hr_label *label = plan->labels; label; label = label->next)
        if (label->index != NOT_NEEDED && label->producer->section->kind == SECTION_SOURCE &&
            name_belongs_to(label->type->name, node->plugin->descriptor.name))
            return true;
    return false;
}

/* Every source has a say in how a job is divided. */
static bool only_shapes_shards(const struct plan *plan, const struct node *node)
{
    return plan->shard.count > 0 && node->section->kind == SECTION_SOURCE &&
           node->state != NODE_NEEDED;
}

void resolved_print(const struct plan *plan, FILE *out)
{
    print_node(out, plan->job);
    for (const struct node *node = plan->nodes; node; node = node->next)
        if ((node->backend && node->section->entries) || only_lends_types(plan, node) ||
            only_shapes_shards(plan, node))
            print_node(out, node);
    for (size_t i = 0; i < plan->conditions_count; i++)
        print_node(out, plan->conditions[i]);
    for (size_t i = 0; i < plan->step_count; i++)
        print_node(out, plan->steps[i]);
}
