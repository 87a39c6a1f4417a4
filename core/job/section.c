#include "job/config.h"

#include <string.h>

const char *const section_words[SECTION_KINDS] = {
    [SECTION_MODULE] = "module", [SECTION_CONDITIONS] = "conditions", [SECTION_SOURCE] = "source",
    [SECTION_OUTPUT] = "output", [SECTION_BACKEND] = "backend",       [SECTION_JOB] = "job",
};

/* The link to the section of that name, or to where it would stand. */
static struct section **place_of(struct section **link, const char *name)
{
    while (*link && strcmp((*link)->name, name) < 0)
        link = &(*link)->next;
    return link;
}

struct section *section_find(struct section *sections, const char *name)
{
    struct section *section = *place_of(&sections, name);
    return section && strcmp(section->name, name) == 0 ? section : NULL;
}

struct entry *section_entry(const struct section *section, const char *key)
{
    struct entry *entry = section->entries;
    while (entry && strcmp(entry->key, key) != 0)
        entry = entry->next;
    return entry;
}

struct section *section_open(struct region *region, struct section **sections,
                             enum section_kind kind, const char *name, struct origin origin)
{
    sections = place_of(sections, name);
    struct section *section = section_find(*sections, name);
    if (section && section->kind != kind) {
        log_mistake(region->log, origin, "the name '%s' is taken by the %s section at %s:%u", name,
                    section_words[section->kind], section->origin.file, section->origin.line);
        return NULL;
    }
    if (section)
        return section;

    section = region_alloc(region, 1, sizeof *section);
    if (!section)
        return NULL;
    *section = (struct section){.next = *sections, .kind = kind, .name = name, .origin = origin};
    *sections = section;
    return section;
}

struct entry *section_set(struct region *region, struct section *section, const char *key,
                          struct setting setting)
{
    struct entry **link = &section->entries;
    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    if (!*link)
        *link = region_alloc(region, 1, sizeof **link);
    if (*link) {
        (*link)->key = key;
        (*link)->setting = setting;
    }
    return *link;
}
