/* A file format, in which each digit of a text is a row, and each file an event. */
#include "modules.h"
#include "pick.kernel.h"

#include <hetreco/array.h>
#include <hetreco/format.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 16 };

struct archive {
    hr_files files;
    hr_label *label;
    uint32_t inherited;
    size_t next_file;
    char *digits;
};

#define HR_SELF struct archive
static const hr_field fields[] = {HR_FILES(files, NULL, .is_divisible = true)};

static void set_up(hr_setup *setup, void *self)
{
    struct archive *m = self;
    m->label = hr_offer_product(setup, "stored", hr_find_type(setup, "veteran.picks"));
}

static void open_archive(hr_setup *setup, void *self)
{
    struct archive *m = self;
    m->digits = hr_setup_memory(setup, MAX_DIGITS, 1);
    m->inherited = hr_inherit_problem(setup, "old");
    m->next_file = m->files.begin;
    if (hr_may_skip_files(setup))
        hr_skip_file(setup, m->files.paths[m->next_file++], "it is the first");
    if (hr_need_of(m->label) == HR_KEPT)
        hr_setup_warn(setup, "rows of %zu bytes", 2 * hr_row_bytes(veteran_picks_type.columns));
}

static bool next(hr_batch *batch, void *self, hr_event *event)
{
    struct archive *m = self;
    while (m->next_file < m->files.end && !hr_failed(batch)) {
        const char *path = m->files.paths[m->next_file++];
        FILE *file = fopen(path, "r");
        const bool is_read = file && fscanf(file, "%15[0-9]", m->digits) == 1;
        if (file)
            fclose(file);
        if (is_read) {
            event->id = (hr_event_id){.run = 1, .lumi = 1, .event = event->index + 1};
            event->ends_batch = true;
            return true;
        }
        hr_give_up_file(batch, path, "it has no %s", "digits");
    }
    return false;
}

static void run(hr_batch *batch, void *self)
{
    const struct archive *m = self;
    const uint32_t offsets[] = {0, (uint32_t)strlen(m->digits)};
    void *const *columns = hr_provide(batch, m->label, offsets);
    for (uint32_t row = 0; columns && row < offsets[1]; row++) {
        ((uint32_t *)columns[0])[row] = row;
        ((float *)columns[1])[row] = (float)(m->digits[row] - '0');
    }
    hr_record_problem(batch, m->inherited, 0, offsets[1]);
}

const hr_module archive = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "archive",
    .fields = HR_FIELDS(fields),
    .setup = set_up,
    .open = open_archive,
    .next = next,
    .run = run,
};

/* Every array is the one number in the file. */
void read_arrays(hr_batch *batch, const char *path, const char *group, hr_array *const *arrays,
                 size_t count)
{
    size_t size;
    const char *text = hr_read_file(batch, path, &size);
    for (size_t i = 0; text && i < count; i++) {
        if (arrays[i]->element == HR_F32 && arrays[i]->rows == 1)
            *(float *)arrays[i]->values = strtof(text, NULL);
        else
            hr_fail(batch, "%s: %s%s is not one float", path, group, arrays[i]->name);
    }
}
