/* The graph of a job, as text and for Graphviz. Sections have plain names, but a label may come
 * from an event file, and hold anything. */
#include "explain/explain.h"
#include "explain/table.h"

#include <ctype.h>
#include <string.h>

/* Calls `visit` for each label that a node needs, with a word for how. */
typedef void visit_label(FILE *out, const struct node *node, const char *how,
                         const hr_label *label);

static void visit_inputs(FILE *out, const struct node *node, visit_label *visit)
{
    const hr_contents *contents = &node->contents;
    if (node->mask)
        visit(out, node, "select", node->mask->label);
    for (size_t i = 0; i < node->binding_count; i++) {
        const struct binding *binding = &node->bindings[i];
        if (binding_is_read(binding) && binding != node->mask)
            visit(out, node, binding->label->is_conditions ? "uses" : "reads", binding->label);
    }
    for (size_t i = 0; i < contents->table_count; i++)
        if (node->kept[i]->producer)
            visit(out, node, "keeps", node->kept[i]);
    for (size_t i = 0; i < contents->sums_count; i++)
        visit(out, node, "keeps", label_find(node->setup.plan, contents->sums[i]->label, false));
}

static void visit_nodes(const struct plan *plan, FILE *out,
                        void (*visit)(FILE *out, const struct node *node))
{
    for (size_t i = 0; i < plan->conditions_count; i++)
        visit(out, plan->conditions[i]);
    for (size_t i = 0; i < plan->step_count; i++)
        visit(out, plan->steps[i]);
}

static const char *validity_of(const struct node *node)
{
    const struct entry *entry = section_entry(node->section, "valid");
    return entry ? entry->setting.text : NULL;
}

static void print_label(FILE *out, const char *how, const hr_label *label)
{
    fprintf(out, "    %-7s", how);
    print_plainly(out, label->name);
}

static void print_input(FILE *out, const struct node *node, const char *how, const hr_label *label)
{
    (void)node;
    const bool has_intervals = label->provider_count > 1;
    print_label(out, how, label);
    fprintf(out, ", from %s\n",
            has_intervals ? "the section that is valid" : label->producer->name);
}

static void print_node(FILE *out, const struct node *node)
{
    const enum section_kind kind = node->section->kind;
    fprintf(out, "[%s %s] %s%s\n", section_words[kind], node->name, node->type,
            kind == SECTION_MODULE && node->stays_on_cpu ? ", on the CPU" : "");
    if (validity_of(node))
        fprintf(out, "    valid  %s\n", validity_of(node));
    visit_inputs(out, node, print_input);
    for (const hr_label *label = node->setup.plan->labels; label; label = label->next) {
        bool is_ours = label->producer == node;
        for (size_t i = 0; i < node->binding_count; i++)
            is_ours |= node->bindings[i].label == label && field_is_made(&node->bindings[i].field);
        if (!is_ours || label->index == NOT_NEEDED)
            continue;
        print_label(out, "makes", label);
        fputs(label->is_wanted ? "\n" : ", which nothing needs\n", out);
    }
}

void diagram_print_unneeded(const struct plan *plan, FILE *out)
{
    bool has_any = false;
    for (const struct node *node = plan->nodes; node; node = node->next) {
        if (!node->plugin || node->state == NODE_NEEDED)
            continue;
        fprintf(out, "%s%s", has_any ? ", " : "Not run, since no output needs them: ", node->name);
        has_any = true;
    }
    fputs(has_any ? "\n" : "", out);
}

void diagram_print_text(const struct plan *plan, FILE *out)
{
    visit_nodes(plan, out, print_node);
    diagram_print_unneeded(plan, out);
}

/* Within its strings, Graphviz acts on backslashes and on HTML's entities. */
static void draw_text(FILE *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        if (strchr("\"\\", *c))
            fprintf(out, "\\%c", *c);
        else if (*c == '&')
            fputs("&amp;", out);
        else
            fputc(iscntrl((unsigned char)*c) ? '?' : *c, out);
    }
}

static void draw_edge(FILE *out, const struct node *from, const struct node *to, const char *how,
                      const hr_label *label)
{
    const char *style = strcmp(how, "select") == 0 ? "dashed" : "solid";
    fprintf(out, "    \"%s\" -> \"%s\" [style=%s, label=\" ", from->name, to->name,
            label->is_conditions ? "dotted" : style);
    draw_text(out, label->name);
    fputs("\"];\n", out);
}

static void draw_input(FILE *out, const struct node *node, const char *how, const hr_label *label)
{
    if (!label->is_conditions)
        draw_edge(out, label->producer, node, how, label);
    for (size_t i = 0; i < label->provider_count; i++)
        if (!interval_is_empty(interval_overlap(label->providers[i]->valid, node->valid)))
            draw_edge(out, label->providers[i], node, how, label);
}

static void draw_node(FILE *out, const struct node *node)
{
    static const char *const shapes[] = {[SECTION_MODULE] = "box",
                                         [SECTION_CONDITIONS] = "note",
                                         [SECTION_SOURCE] = "cylinder",
                                         [SECTION_OUTPUT] = "folder"};
    fprintf(out, "    \"%s\" [shape=%s, label=\"%s\\n%s", node->name, shapes[node->section->kind],
            node->name, node->type);
    if (validity_of(node)) {
        fputs("\\nvalid ", out);
        draw_text(out, validity_of(node));
    }
    fputs("\"];\n", out);
    visit_inputs(out, node, draw_input);
}

void diagram_print_dot(const struct plan *plan, FILE *out)
{
    fputs("digraph job {\n"
          "    node [fontname=Helvetica];\n"
          "    edge [fontname=Helvetica, fontsize=10];\n",
          out);
    visit_nodes(plan, out, draw_node);
    fputs("}\n", out);
}
