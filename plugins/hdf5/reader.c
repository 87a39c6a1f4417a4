/* hdf5.reader: events from a list of event files. */
#include "attribute.h"
#include "catalogue.h"
#include "place.h"

#include <stdlib.h>
#include <string.h>

struct reading {
    hr_setup *setup;
    struct input_file file;
    size_t next_file;
    bool *is_skipped;     /* by file */
    uint64_t first_index; /* of the open file's events, among all */
    uint64_t total_events;
    bool warned_of_rounding;

    /* The problems that earlier jobs recorded stay with their events. */
    struct input_product problems;
    struct problem_codes {
        uint32_t count, *ours;
    } * codes; /* by file */

    uint64_t piece[PIECE_BYTES / sizeof(uint64_t)];
};

struct reader {
    hr_files files;
    struct reading *reading;
};

#define HR_SELF struct reader
static const hr_field fields[] = {
    HR_FILES(files, NULL, .is_divisible = true,
             .help = "event files or shards, in order; shell patterns are allowed"),
};

/* The first file to be read says what there is. If that may be skipped, so can any other. */
static void setup(hr_setup *setup, void *self)
{
    struct reader *m = self;
    m->reading = hr_setup_memory(setup, 1, sizeof *m->reading);
    if (!m->reading || m->files.count == 0)
        return;
    struct input_file *file = &m->reading->file;
    const size_t candidates = hr_may_skip_files(setup) ? m->files.count : 1;
    struct fault first_fault = {0};
    bool is_open = false;
    hdf5_lock();
    for (size_t i = 0; i < candidates && !is_open; i++) {
        is_open = input_file_open(file, m->files.paths[(m->files.begin + i) % m->files.count]);
        if (is_open && candidates > 1)
            is_open = input_file_check_headers(file);
        if (is_open && !catalogue_offer_products(setup, file))
            hr_setup_fail(setup, "%s", file->fault.message);
        if (i == 0)
            first_fault = file->fault;
        input_file_close(file);
        file->fault.is_set = false;
    }
    hdf5_unlock();
    if (!is_open)
        hr_setup_fail(setup, "%s%s", first_fault.message,
                      candidates > 1 ? "; nor can any other input be read" : "");
}

static bool prepare_product(hr_setup *setup, struct input_product *product)
{
    for (uint32_t c = 0; c < product->type.column_count; c++)
        product->row_bytes += hr_row_bytes(&product->type.columns[c]);
    product->row_bytes += product->row_bytes == 0; /* so that rows alone can fill a batch */
    product->columns = hr_setup_memory(setup, product->type.column_count, sizeof *product->columns);
    product->window = hr_setup_memory(setup, WINDOW_EVENTS + 1, sizeof *product->window);
    return product->columns && product->window;
}

/* Leaves in the list only what the job needs, and `problems`. */
static bool choose_products(hr_setup *setup, struct reading *reading)
{
    struct input_product *offered = reading->file.products;
    reading->problems =
        (struct input_product){.name = HR_PROBLEMS_LABEL, .type = hr_problem_rows_type};
    reading->file.products = &reading->problems;
    bool prepared = prepare_product(setup, &reading->problems);
    for (struct input_product *product = offered, *next; product; product = next) {
        next = product->next;
        if (hr_need_of(product->label) == HR_UNUSED)
            continue;
        if (hr_need_of(product->label) == HR_READ_BY_MODULES)
            product->type.column_count = product->declared_columns;
        prepared &= prepare_product(setup, product);
        product->next = reading->file.products;
        reading->file.products = product;
    }
    return prepared;
}

static bool open_file(struct input_file *file, const char *path)
{
    input_file_open(file, path);
    for (struct input_product *product = file->products; product; product = product->next)
        if (!file->fault.is_set && (product->label || input_file_has(file, product->name)))
            input_file_open_product(file, product);
    return fault_from_mishap(&file->fault);
}

static void inherit_problems(hr_setup *setup, const struct reading *reading,
                             struct problem_codes *codes)
{
    if (reading->problems.offsets.dataset <= 0 || reading->problems.rows == 0)
        return;
    char name[NAME_SIZE];
    uint32_t ours[MAX_PROBLEM_CODES];
    hid_t group = H5Gopen2(reading->file.id, "/products/" HR_PROBLEMS_LABEL, H5P_DEFAULT);
    uint32_t count = 0;
    while (count < MAX_PROBLEM_CODES && attribute_read_text(group, "names", count, name))
        ours[count++] = hr_inherit_problem(setup, name);
    hdf5_close(&group);
    codes->ours = hr_setup_memory(setup, count, sizeof *codes->ours);
    for (; codes->ours && codes->count < count; codes->count++)
        codes->ours[codes->count] = ours[codes->count];
}

static void warn_of_oddities(hr_setup *setup, struct reading *reading)
{
    const struct input_file *file = &reading->file;
    if (file->is_partial)
        hr_setup_warn(setup, "%s is from a job that was stopped early", file->fault.path);
    for (const struct input_product *product = file->products; product && product->label;
         product = product->next) {
        if (hr_need_of(product->label) == HR_KEPT)
            catalogue_warn_of_left_out(setup, file, product);
        for (uint32_t c = 0; c < product->type.column_count; c++) {
            if (!product->columns[c].is_rounded || reading->warned_of_rounding)
                continue;
            hr_setup_warn(setup, "%s: %s is f64, and is rounded to f32, as are any others like it",
                          file->fault.path, product->columns[c].path);
            reading->warned_of_rounding = true;
        }
    }
}

/* A shard that is left from an earlier job would pass for one of this. */
static void check_succession(hr_setup *setup, struct input_file *file, struct place *before)
{
    const struct place place = place_read(file->id);
    if (!fault_from_mishap(&file->fault))
        return;
    if (place_is_next(before, &place) &&
        !(places_are_of_one_job(before, &place) && strcmp(before->ends, place.begins) == 0))
        hr_setup_fail(setup,
                      "%s does not go on from the part before it: they are from different "
                      "jobs or runs",
                      file->fault.path);
    *before = place;
}

/* Leaves the file closed, and as if it had no events. */
static void forget_file(struct input_file *file)
{
    input_file_close(file);
    file->fault.is_set = false;
    file->events = file->window_first = file->window_count = 0;
}

static void skip_file(struct reading *reading, size_t index)
{
    const struct fault *fault = &reading->file.fault;
    hr_skip_file(reading->setup, fault->path, fault_cause(fault));
    reading->is_skipped[index] = true;
    forget_file(&reading->file);
}

/* Looks into every file now, so that a bad one stops the job before its first event. */
static void open_reader(hr_setup *setup, void *self)
{
    const struct reader *m = self;
    struct reading *reading = m->reading;
    struct input_file *file = &reading->file;
    reading->setup = setup;
    reading->next_file = m->files.begin;
    reading->codes = hr_setup_memory(setup, m->files.count, sizeof *reading->codes);
    reading->is_skipped = hr_setup_memory(setup, m->files.count, sizeof *reading->is_skipped);
    if (!reading->codes || !reading->is_skipped || !choose_products(setup, reading))
        return;
    struct place place = {0};
    hdf5_lock();
    for (size_t i = m->files.begin; i < m->files.end; i++) {
        if (open_file(file, m->files.paths[i])) {
            inherit_problems(setup, reading, &reading->codes[i]);
            warn_of_oddities(setup, reading);
            check_succession(setup, file, &place);
        }
        if (fault_from_mishap(&file->fault))
            reading->total_events += file->events;
        else if (hr_may_skip_files(setup))
            skip_file(reading, i);
        else
            hr_setup_fail(setup, "%s", file->fault.message);
        forget_file(file);
    }
    forget_file(file);
    hdf5_unlock();
}

/* A file that may be skipped is first read through, since it could not be taken back if `run` met
 * the damage. */
static bool enter_file(const struct reader *m, size_t index)
{
    struct reading *reading = m->reading;
    struct input_file *file = &reading->file;
    forget_file(file);
    if (reading->is_skipped[index])
        return true;
    const bool is_open = open_file(file, m->files.paths[index]);
    if (!hr_may_skip_files(reading->setup))
        return is_open;
    if (!is_open || !input_file_read_through(file, reading->piece))
        skip_file(reading, index);
    return true;
}

/* Brings the window to this event. False at the end of the last file, and on failure. */
static bool move_to(const struct reader *m, uint64_t index)
{
    struct reading *reading = m->reading;
    struct input_file *file = &reading->file;
    while (index - reading->first_index == file->events) {
        if (reading->next_file == m->files.end)
            return false;
        reading->first_index = index;
        if (!enter_file(m, reading->next_file++))
            return false;
    }
    return input_file_load_window(file, index - reading->first_index);
}

static bool next(hr_batch *batch, void *self, hr_event *event)
{
    const struct reader *m = self;
    const struct reading *reading = m->reading;
    const struct input_file *file = &reading->file;
    if (event->index - reading->first_index == file->window_first + file->window_count) {
        hdf5_lock();
        const bool exists = move_to(m, event->index);
        hdf5_unlock();
        if (file->fault.is_set)
            hr_fail(batch, "%s", file->fault.message);
        if (!exists)
            return false;
    }
    const uint64_t at = event->index - reading->first_index - file->window_first;
    event->id = (hr_event_id){file->runs[at], file->lumis[at], file->numbers[at]};
    event->expected_events = reading->total_events;
    event->ends_batch = at + 1 == file->window_count;
    event->bytes = sizeof event->id;
    for (const struct input_product *p = file->products; p && p->label; p = p->next)
        event->bytes += (p->window[at + 1] - p->window[at]) * p->row_bytes;
    return true;
}

static void read_product(hr_batch *batch, struct input_file *file, struct input_product *product,
                         const uint64_t *window)
{
    const uint32_t events = hr_batch_events(batch).count;
    uint32_t *offsets = hr_scratch(batch, (size_t)events + 1, sizeof *offsets);
    if (!offsets)
        return;
    for (uint32_t event = 0; event <= events; event++)
        offsets[event] = (uint32_t)(window[event] - window[0]);
    void *const *values = hr_provide(batch, product->label, offsets);
    hdf5_lock();
    for (uint32_t c = 0; values && c < product->type.column_count; c++)
        input_column_read(&product->columns[c], &file->fault, window[0], offsets[events],
                          values[c]);
    hdf5_unlock();
}

static void read_problems(hr_batch *batch, struct reading *reading, const uint64_t *window)
{
    const struct problem_codes *known = &reading->codes[reading->next_file - 1];
    const uint32_t events = hr_batch_events(batch).count;
    const uint64_t rows = window[events] - window[0];
    uint32_t *codes = hr_scratch(batch, rows, sizeof *codes);
    uint32_t *counts = hr_scratch(batch, rows, sizeof *counts);
    if (!counts)
        return;
    struct fault *fault = &reading->file.fault;
    hdf5_lock();
    input_column_read(&reading->problems.columns[0], fault, window[0], rows, codes);
    input_column_read(&reading->problems.columns[1], fault, window[0], rows, counts);
    hdf5_unlock();
    for (uint32_t event = 0; event < events && !fault->is_set; event++) {
        for (uint64_t row = window[event] - window[0]; row < window[event + 1] - window[0]; row++) {
            if (codes[row] < known->count)
                hr_record_problem(batch, known->ours[codes[row]], event, counts[row]);
            else
                fault_set(fault, "the problem code %u has no name", codes[row]);
        }
    }
}

static void run(hr_batch *batch, void *self)
{
    const struct reader *m = self;
    struct reading *reading = m->reading;
    struct input_file *file = &reading->file;
    const uint64_t at =
        hr_batch_events(batch).first_index - reading->first_index - file->window_first;
    for (struct input_product *product = file->products; product; product = product->next) {
        if (product->label)
            read_product(batch, file, product, product->window + at);
        else if (product->offsets.dataset > 0 && product->rows > 0)
            read_problems(batch, reading, product->window + at);
    }
    if (file->fault.is_set)
        hr_fail(batch, "%s", file->fault.message);
}

static void destroy(void *self)
{
    const struct reader *m = self;
    if (!m->reading)
        return;
    hdf5_lock();
    input_file_close(&m->reading->file);
    hdf5_unlock();
}

const hr_module hdf5_reader_module = {
    .size = sizeof(hr_module),
    .kind = HR_KIND_SOURCE,
    .name = "reader",
    .help = "Reads event files",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .open = open_reader,
    .next = next,
    .run = run,
    .destroy = destroy,
};
