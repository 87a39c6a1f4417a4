/* Copies the parts into one event file. As for hdf5.reader, the first says which products and
 * columns there are, so the result is that of a single run. */
#include "base/shard_name.h"
#include "hdf5/attribute.h"
#include "merge.h"

#include <stdlib.h>
#include <string.h>

struct joining {
    struct event_file *from; /* each part in turn */
    struct output_file to;
    hr_contents contents;
    hr_table *tables;
    hr_kept_sums *totals;
    uint64_t events;

    const char *problem_names[MAX_PROBLEM_CODES];
    uint32_t codes[MAX_PROBLEM_CODES]; /* ours, by the part's */
    uint64_t piece[PIECE_BYTES / sizeof(uint64_t)];
};

static bool has_failed(const struct joining *j)
{
    return event_file_failed(j->from) || j->to.fault.is_set;
}

static void describe_tables(struct joining *j)
{
    const struct event_file *from = j->from;
    const hr_table **listed = allocate(from->product_count, sizeof(const hr_table *));
    j->tables = allocate(from->product_count, sizeof *j->tables);
    for (size_t t = 0; t < from->product_count; t++) {
        j->tables[t] = (hr_table){from->products[t].label, &from->products[t].input.type};
        listed[t] = &j->tables[t];
    }
    j->contents.tables = listed;
    j->contents.table_count = from->product_count;
    j->contents.problem_names = j->problem_names;
}

static void describe_sums(struct joining *j)
{
    const struct event_file *from = j->from;
    const hr_kept_sums **listed = allocate(from->sums_count, sizeof(const hr_kept_sums *));
    j->totals = allocate(from->sums_count, sizeof *j->totals);
    for (size_t s = 0; s < from->sums_count; s++) {
        const struct sums *sums = &from->sums[s];
        j->totals[s] = (hr_kept_sums){.label = sums->label,
                                      .help = sums->help,
                                      .axis_count = sums->axis_count,
                                      .count = sums->count,
                                      .values = allocate(sums->count, sizeof(int64_t))};
        for (size_t a = 0; a < sums->axis_count; a++) {
            j->totals[s].axis_names[a] = sums->axis_names[a];
            j->totals[s].axes[a] = sums->axes[a];
        }
        listed[s] = &j->totals[s];
    }
    j->contents.sums = listed;
    j->contents.sums_count = from->sums_count;
}

static void add_sums(struct joining *j)
{
    for (size_t s = 0; s < j->contents.sums_count && !has_failed(j); s++) {
        const struct sums *sums = &j->from->sums[s];
        uint64_t *totals = (uint64_t *)j->totals[s].values;
        if (sums->count != j->totals[s].count)
            fault_set(&j->from->input.fault, "%s has other bins than in the first part",
                      sums->label);
        for (size_t i = 0; i < sums->count && !has_failed(j); i++)
            totals[i] += (uint64_t)sums->values[i];
    }
}

/* A part numbers the problems that its own inputs brought along. */
static void match_problems(struct joining *j)
{
    size_t *known = &j->contents.problem_count;
    for (size_t theirs = 0; theirs < j->from->problem_name_count; theirs++) {
        const char *name = j->from->problem_names[theirs];
        uint32_t ours = 0;
        while (ours < *known && strcmp(j->problem_names[ours], name) != 0)
            ours++;
        if (ours == MAX_PROBLEM_CODES)
            fault_set(&j->to.fault, "there are over %d kinds of problem", MAX_PROBLEM_CODES);
        else if (ours == *known)
            j->problem_names[(*known)++] = allocate_text("%s", name);
        j->codes[theirs] = ours;
    }
}

static void renumber(struct joining *j, uint32_t *codes, uint64_t count)
{
    for (uint64_t i = 0; i < count && !has_failed(j); i++) {
        if (codes[i] < j->from->problem_name_count)
            codes[i] = j->codes[codes[i]];
        else
            fault_set(&j->from->input.fault, "the problem code %u has no name", codes[i]);
    }
}

/* Pieces end where the output's chunks do, so that whole ones go out with no further copy. */
static void copy_column(struct joining *j, struct input_column *from, struct output_column *to,
                        bool holds_codes)
{
    for (uint64_t row = 0; row < from->rows && !has_failed(j);) {
        const uint64_t room = to->chunk_rows - to->pending_rows;
        const uint64_t count = from->rows - row < room ? from->rows - row : room;
        input_column_read(from, &j->from->input.fault, row, count, j->piece);
        if (holds_codes)
            renumber(j, (uint32_t *)j->piece, count);
        output_column_append(to, &j->to.fault, j->piece, count);
        row += count;
    }
}

static void copy_window(struct joining *j)
{
    const struct input_file *input = &j->from->input;
    const void *const ids[ID_COLUMNS] = {input->runs, input->lumis, input->numbers};
    for (size_t c = 0; c < ID_COLUMNS; c++)
        output_column_append(&j->to.ids[c], &j->to.fault, ids[c], input->window_count);
    for (size_t t = 0; t < j->contents.table_count; t++) {
        const struct output_table *table = &j->to.tables[t];
        for (uint64_t event = 0; event < input->window_count; event++)
            j->piece[event] = table->rows + j->from->products[t].input.window[event + 1];
        output_column_append(table->offsets, &j->to.fault, j->piece, input->window_count);
    }
}

static void copy_part(struct joining *j)
{
    struct event_file *from = j->from;
    match_problems(j);
    add_sums(j);
    while (!has_failed(j) && event_file_advance(from))
        copy_window(j);
    for (size_t t = 0; t < j->contents.table_count; t++) {
        struct product *product = &from->products[t];
        for (uint32_t c = 0; c < product->input.type.column_count; c++)
            copy_column(j, &product->input.columns[c], &j->to.tables[t].columns[c],
                        product == from->problems && c == PROBLEM_CODE);
        j->to.tables[t].rows += product->input.rows;
    }
    for (size_t c = 0; c < SKIPPED_COLUMNS && from->skipped_rows > 0; c++)
        copy_column(j, &from->skipped_columns[c], &j->to.skipped[c], c == COLUMN_CODE);
    j->events += from->input.events;
    output_file_begin_flush(&j->to);
}

/* A shard that was resumed on another node has an entry for each part at which that changed. */
static void add_hardware(const struct parts *parts)
{
    for (const struct part *part = parts->items; part < parts->items + parts->count; part++) {
        const struct shard_name shard = shard_name(part->place.shard, part->place.shard_count);
        char key[2 * sizeof shard];
        snprintf(key, sizeof key, "%s." PART_FORMAT, shard.text, part->place.number);
        if (part->place.number == 0)
            parts_set_fact(parts, shard.text, part->hardware);
        else if (strcmp(part->hardware, part[-1].hardware) != 0)
            parts_set_fact(parts, key, part->hardware);
    }
}

static void describe_provenance(struct joining *j, const struct parts *parts)
{
    if (parts->job)
        parts_set_fact(parts, "job", parts->job);
    add_hardware(parts);

    hr_fact *facts = allocate((size_t)json_object_object_length(parts->facts), sizeof *facts);
    json_object_iter fact;
    json_object_object_foreachC(parts->facts, fact)
    {
        facts[j->contents.fact_count++] = (hr_fact){fact.key, json_object_get_string(fact.val)};
    }
    j->contents.provenance = facts;
}

/* That of the first part with an event, since an empty column has no filter. */
static int find_gzip_level(const struct parts *parts, struct fault *fault)
{
    unsigned level = 0;
    hr_column column;
    uint64_t events = 0;
    for (size_t i = 0; i < parts->count && events == 0 && !fault->is_set; i++) {
        hid_t file = input_file_open_root(fault, parts->items[i].path);
        input_column_describe(file, "/events/run", &column, &events);
        hid_t dataset = H5Dopen2(file, "/events/run", H5P_DEFAULT);
        hid_t creation = H5Dget_create_plist(dataset);
        H5Pget_filter_by_id2(creation, H5Z_FILTER_DEFLATE, NULL, &(size_t){1}, &level, 0, NULL,
                             NULL);
        hdf5_close(&creation);
        hdf5_close(&dataset);
        hdf5_close(&file);
        fault_from_mishap(fault);
    }
    fault->path = parts->items[0].path;
    return (int)level;
}

/* A shard takes the products of its own first file, and skips any file that lacks one of them. */
static bool move_to(struct event_file *from, const struct part *part)
{
    if (!event_file_move_to(from, part->path) || !from->has_more)
        return !event_file_failed(from);
    if (part->has_skipped_files)
        return fault_set(
            &from->input.fault,
            "it has more products or columns than the first part, so its shard may have "
            "skipped files that only lack those; name the products in 'keep'");
    console_warning("%s: the products and columns that the first file lacks are left out",
                    part->path);
    return true;
}

/* All shards ran one job on the same conditions files, so the first part's serve. */
static void copy_conditions(struct joining *j)
{
    const hid_t from = j->from->input.id;
    if (!has_failed(j) && H5Lexists(from, CONDITIONS_GROUP, H5P_DEFAULT) != 0 &&
        H5Ocopy(from, CONDITIONS_GROUP, j->to.id, CONDITIONS_GROUP, H5P_DEFAULT, H5P_DEFAULT) < 0)
        fault_from_hdf5(&j->to.fault, "cannot copy the conditions");
}

static void write_file(struct joining *j, const struct parts *parts, const char *path)
{
    describe_tables(j);
    describe_sums(j);
    describe_provenance(j, parts);
    j->to.contents = &j->contents;
    j->to.gzip_level = find_gzip_level(parts, &j->from->input.fault);
    output_file_create(&j->to, path);
    copy_conditions(j);
    for (size_t i = 0; i < parts->count && !has_failed(j); i++)
        if (i == 0 || move_to(j->from, &parts->items[i]))
            copy_part(j);
    if (event_file_failed(j->from))
        fault_set(&j->to.fault, "abandoned");
    output_file_close(&j->to, true);
}

static void free_joining(struct joining *j)
{
    for (size_t code = 0; code < j->contents.problem_count; code++)
        free((void *)j->problem_names[code]);
    for (size_t s = 0; s < j->contents.sums_count; s++)
        free((void *)j->totals[s].values);
    free(j->totals);
    free(j->tables);
    free((void *)j->contents.sums);
    free((void *)j->contents.tables);
    free((void *)j->contents.provenance);
    free(j);
}

int parts_join(const struct parts *parts, const char *name, const char *path, uint64_t *events)
{
    struct joining *j = allocate(1, sizeof *j);
    j->to.fault.path = name;
    j->from = event_file_open(parts->items[0].path, (struct words){0});
    if (!has_failed(j))
        write_file(j, parts, path);
    int status = EXIT_SUCCESS;
    if (!event_file_close(j->from)) {
        status = EXIT_TROUBLE;
    } else if (j->to.fault.is_set) {
        console_error("%s", j->to.fault.message);
        status = EXIT_FAILURE;
    }
    *events = j->events;
    free_joining(j);
    return status;
}
