/* Turns a section into a node: finds its module, checks its keys, and sets it up. */
#include "base/suggest.h"
#include "job/plan.h"

#include <hetreco/mask.h>

#include <string.h>

/* Every module and output gets this field, after its own. */
static const hr_field select_field = {
    .kind = HR_FIELD_INPUT, .name = "select", .fallback = "", .type = &hr_mask_type};

#define SUMS_COLUMNS(X) X(int64_t, total, , "", "")
HR_PRODUCT(sums, "hetreco.sums", SUMS_COLUMNS);

/* The keys that the core reads, by kind of section. */
static const char *const core_keys[SECTION_KINDS] = {
    [SECTION_MODULE] = "type, backend",
    [SECTION_CONDITIONS] = "type, valid",
    [SECTION_SOURCE] = "type",
    [SECTION_OUTPUT] = "type, keep",
    [SECTION_BACKEND] = "",
    [SECTION_JOB] = "",
};

struct binding *node_binding(const struct node *node, const char *name)
{
    for (size_t i = 0; i < node->binding_count; i++)
        if (strcmp(node->bindings[i].field.name, name) == 0)
            return &node->bindings[i];
    return NULL;
}

struct origin node_origin(const struct node *node, const char *key)
{
    const struct entry *entry = section_entry(node->section, key);
    return entry ? entry->setting.origin : node->section->origin;
}

const char *node_path(const struct node *node, const char *key)
{
    const struct binding *binding = node_binding(node, key);
    const hr_files files = binding ? param_paths(&binding->field, node->self) : (hr_files){0};
    if (files.count == 1)
        return files.paths[0];
    log_mistake(&node->setup.plan->log, node_origin(node, key), "%s: no file is named", key);
    return NULL;
}

bool node_is_host_code(const struct node *node)
{
    return node->section->kind != SECTION_MODULE || node->module.on_host;
}

bool node_is_ready(const struct node *node)
{
    for (size_t i = 0; i < node->binding_count; i++) {
        const struct binding *binding = &node->bindings[i];
        if ((binding_is_read(binding) && !binding->columns) ||
            (field_is_made(&binding->field) && !binding->label))
            return false;
    }
    return !node->is_broken;
}

static const hr_module *module_named(const struct node *node, const char *name)
{
    struct plan *plan = node->setup.plan;
    const hr_plugin *plugin = &node->plugin->descriptor;
    struct suggestion nearest = {.mistyped = node->type};
    for (size_t i = 0; i < plugin->modules.count; i++) {
        const hr_module *module = plugin->modules.table[i];
        if (strcmp(module->name, name) == 0)
            return module;
        const char *type = region_format(&plan->region, "%s.%s", plugin->name, module->name);
        if (type && module->kind == (hr_module_kind)node->section->kind)
            suggest(&nearest, slice_of(type));
    }
    log_mistake(&plan->log, node_origin(node, "type"), "%s has no %s '%s'%s", node->plugin->path,
                section_words[node->section->kind], name, nearest.text);
    return NULL;
}

static bool find_module(struct node *node)
{
    struct plan *plan = node->setup.plan;
    const char *word = section_words[node->section->kind];
    const struct entry *entry = section_entry(node->section, "type");
    const struct origin origin = node_origin(node, "type");
    node->type =
        slice_keep(&plan->region, slice_unquote(slice_of(entry ? entry->setting.text : "")));
    const char *dot = node->type ? strchr(node->type, '.') : NULL;
    if (!dot) {
        log_mistake(&plan->log, origin, "[%s %s] needs 'type = PLUGIN.NAME'", word, node->name);
        return false;
    }
    const char *plugin_name = slice_keep(&plan->region, slice_trim(node->type, dot));
    node->plugin = plugin_name ? loader_plugin(&plan->loader, plugin_name, origin) : NULL;
    const hr_module *module = node->plugin ? module_named(node, dot + 1) : NULL;
    if (!module)
        return false;
    if (module->kind != (hr_module_kind)node->section->kind) {
        log_mistake(&plan->log, origin, "%s belongs in a [%s] section, not in [%s %s]", node->type,
                    section_words[module->kind], word, node->name);
        return false;
    }
    node->module = *module;
    return true;
}

static bool find_fields(struct node *node)
{
    struct plan *plan = node->setup.plan;
    switch (node->section->kind) {
    case SECTION_JOB:
        plan->job = node;
        node->type = "[job]";
        node->module.fields = job_fields;
        return true;
    case SECTION_BACKEND:
        node->type = region_format(&plan->region, "[backend %s]", node->name);
        node->backend = loader_backend(&plan->loader, node->name, node->section->origin);
        if (node->backend)
            node->module.fields = node->backend->fields;
        return node->backend && node->type;
    default:
        return find_module(node);
    }
}

static void add_binding(struct node *node, const hr_field *field)
{
    const bool is_named_for_section = field_is_made(field) && !field->fallback;
    node->bindings[node->binding_count++] = (struct binding){
        .field = *field,
        .setting = {is_named_for_section ? node->name : field->fallback, ".",
                    node->section->origin},
        .sums = {.help = field->help, .count = 1},
    };
}

static bool create_bindings(struct node *node)
{
    struct region *region = &node->setup.plan->region;
    const hr_fields *fields = &node->module.fields;
    node->bindings = region_alloc(region, fields->count + 1, sizeof *node->bindings);
    node->self = node->bindings ? region_alloc(region, fields->self_size, 1) : NULL;
    if (!node->self)
        return false;
    for (size_t i = 0; i < fields->count; i++)
        add_binding(node, &fields->table[i]);
    if (node->section->kind == SECTION_MODULE || node->section->kind == SECTION_OUTPUT)
        add_binding(node, &select_field);
    return true;
}

static bool has_key(const struct node *node, const hr_field *field)
{
    if (field_is_made(field))
        return node->section->kind != SECTION_CONDITIONS;
    return field_is_param(field) || field->kind == HR_FIELD_INPUT;
}

static void assign_entry(struct node *node, const struct entry *entry)
{
    struct suggestion nearest = {.mistyped = entry->key};
    struct slice core_key;
    for (const char *rest = core_keys[node->section->kind]; list_next(&rest, &core_key);) {
        if (slice_is(core_key, entry->key))
            return;
        suggest(&nearest, core_key);
    }
    for (size_t i = 0; i < node->binding_count; i++) {
        struct binding *binding = &node->bindings[i];
        if (!has_key(node, &binding->field))
            continue;
        if (strcmp(binding->field.name, entry->key) == 0) {
            binding->setting = entry->setting;
            binding->is_given = true;
            return;
        }
        suggest(&nearest, slice_of(binding->field.name));
    }
    const char *advice = nearest.text;
    if (strcmp(entry->key, "select") == 0)
        advice = "; only modules and outputs take it";
    else if (strcmp(entry->key, "valid") == 0)
        advice = "; only conditions take it";
    log_mistake(&node->setup.plan->log, entry->setting.origin, "%s has no key '%s'%s", node->type,
                entry->key, advice);
}

static void take_binding(struct node *node, struct binding *binding)
{
    struct plan *plan = node->setup.plan;
    const hr_field *field = &binding->field;
    const struct setting *setting = &binding->setting;
    const bool is_optional_text = (field->kind == HR_FIELD_TEXT || field->kind == HR_FIELD_PATH) &&
                                  field->fallback && !*field->fallback;
    if (binding->is_disabled)
        return;
    if (field->type && !field_takes_any(field))
        registry_admit(&plan->loader, node->plugin, field->type, node_origin(node, "type"));
    if (!has_key(node, field))
        return;
    if (!setting->text)
        log_mistake(&plan->log, setting->origin, "[%s %s] needs the key '%s': %s",
                    section_words[node->section->kind], node->name, field->name,
                    field->help ? field->help : "it has no default");
    else if (!*setting->text && binding->is_given && !is_optional_text)
        log_mistake(&plan->log, setting->origin, "%s: the value is missing", field->name);
    else if (*setting->text && field_is_param(field))
        binding_parse(node, binding);
}

static void parse_placement(struct node *node)
{
    const struct entry *entry = section_entry(node->section, "backend");
    node->stays_on_cpu = node_is_host_code(node) || entry;
    if (node->section->kind == SECTION_MODULE && entry &&
        !slice_is(slice_unquote(slice_of(entry->setting.text)), "cpu"))
        log_mistake(&node->setup.plan->log, entry->setting.origin,
                    "backend: a module can only be held to 'cpu'; choose '%s' in [job]",
                    entry->setting.text);
}

/* An empty value lets --set take a selection away. */
static void parse_selection(struct node *node)
{
    struct binding *binding = node_binding(node, select_field.name);
    if (!binding)
        return;
    const bool is_formula = strpbrk(binding->setting.text, ",!&|");
    if (is_formula)
        log_mistake(&node->setup.plan->log, binding->setting.origin,
                    "select: takes one label. For AND, give one mask's module a select of its own; "
                    "for NOT, give it 'invert = true'");
    binding->is_disabled = !*binding->setting.text || is_formula;
    node->mask = binding->is_disabled ? NULL : binding;
}

static void parse_validity(struct node *node)
{
    struct plan *plan = node->setup.plan;
    const struct entry *entry = section_entry(node->section, "valid");
    node->valid = ALWAYS;
    if (!entry || node->section->kind != SECTION_CONDITIONS)
        return;
    const char *text = slice_keep(&plan->region, slice_unquote(slice_of(entry->setting.text)));
    const bool is_parsed = text && interval_parse(text, &node->valid);
    if (is_parsed && !interval_is_empty(node->valid))
        return;
    log_mistake(&plan->log, entry->setting.origin, "valid: '%.200s' %s", entry->setting.text,
                is_parsed ? "ends before it begins"
                          : "is not RUN[:LUMI]-RUN[:LUMI], as in 100-199, 7:1-7:50 or 200-max");
    node->valid = NEVER;
}

static void add_output(struct node *node, struct binding *binding)
{
    struct region *region = &node->setup.plan->region;
    const struct setting *setting = &binding->setting;
    const bool is_sums = binding->field.kind == HR_FIELD_SUMS;
    const bool is_conditions = node->section->kind == SECTION_CONDITIONS;
    const hr_product_type *type = is_sums ? &sums_type : binding->field.type;
    const char *name =
        is_conditions ? type->name : slice_keep(region, slice_unquote(slice_of(setting->text)));
    if (!name || (!is_conditions && !*setting->text))
        return;
    if (!is_conditions && !is_plain_name(name))
        log_mistake(region->log, setting->origin,
                    "the label '%s' must be made of letters, digits, _ and -", name);
    binding->label = label_add(node, name, type, setting->origin);
    binding->sums.label = name;
    if (binding->label && is_sums)
        binding->label->sums = &binding->sums;
}

static void add_outputs(struct node *node)
{
    for (size_t i = 0; i < node->binding_count; i++) {
        struct binding *binding = &node->bindings[i];
        if (field_is_made(&binding->field))
            add_output(node, binding);
    }
}

struct node *node_parse(struct plan *plan, const struct section *section)
{
    struct node *node = region_alloc(&plan->region, 1, sizeof *node);
    if (!node)
        return NULL;
    *node = (struct node){.setup = {plan, node}, .section = section, .name = section->name};
    node->is_broken = !find_fields(node) || !create_bindings(node);
    if (node->is_broken)
        return node;

    node->summary = (hr_step_summary){.name = node->name, .type = node->type};
    for (const struct entry *entry = section->entries; entry; entry = entry->next)
        assign_entry(node, entry);
    parse_placement(node);
    parse_selection(node);
    parse_validity(node);
    const unsigned earlier_errors = plan->log.errors;
    for (size_t i = 0; i < node->binding_count; i++)
        take_binding(node, &node->bindings[i]);
    node->is_broken = plan->log.errors > earlier_errors;
    return node;
}

void node_set_up(struct node *node)
{
    if (!node->self)
        return;
    const struct diagnostics *log = &node->setup.plan->log;
    const unsigned earlier_errors = log->errors;
    node->was_set_up = !node->is_broken;
    if (node->was_set_up && node->module.setup)
        node->module.setup(&node->setup, node->self);
    add_outputs(node);
    node->is_broken |= log->errors > earlier_errors;
}
