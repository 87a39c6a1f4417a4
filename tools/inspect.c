#include "data/shape.h"
#include "event_file.h"
#include "hdf5/attribute.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "Usage: hetreco inspect FILE [--job]\n"
                            "Shows the events, products, conditions, sums and problems of an event "
                            "file, and its provenance.\n\n"
                            "  --job   print only a job file that makes it again\n"
                            "  --help  show this text\n";

struct problem_total {
    uint64_t count, events;
};

/* What only a pass over all the events tells. */
struct census {
    hr_event_id first, last;
    uint32_t lowest_run, highest_run;
    uint64_t skipped_events;
    struct problem_total problems[MAX_PROBLEM_CODES];
};

struct size_text {
    char text[24];
};

static struct size_text size_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    struct size_text size;
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < HR_COUNT(units); unit++)
        value /= 1024;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, value, units[unit]);
    return size;
}

static void count_window(struct event_file *file, struct census *census)
{
    if (file->input.window_first == 0)
        census->first = event_file_id(file, 0);
    for (uint64_t event = 0; event < file->input.window_count; event++) {
        const hr_event_id id = census->last = event_file_id(file, event);
        census->lowest_run = id.run < census->lowest_run ? id.run : census->lowest_run;
        census->highest_run = id.run > census->highest_run ? id.run : census->highest_run;
    }
}

static void count_problems(struct event_file *file, struct census *census)
{
    const uint64_t rows = file->problems ? file->problems->input.rows : 0;
    for (uint64_t row = 0; row < rows && !event_file_failed(file); row++) {
        struct cursor *cursors = file->problems->cursors;
        const uint32_t code = event_file_code(file, &cursors[PROBLEM_CODE], row);
        census->problems[code].count += cursor_u32(&cursors[PROBLEM_COUNT], row);
        census->problems[code].events++;
    }
    hr_event_id last = {0};
    for (uint64_t row = 0; row < file->skipped_rows && !event_file_failed(file); row++) {
        const hr_event_id id = event_file_skipped_id(file, row);
        const uint32_t code = event_file_code(file, &file->skipped[COLUMN_CODE], row);
        census->problems[code].count += cursor_u32(&file->skipped[COLUMN_COUNT], row);
        census->problems[code].events++;
        census->skipped_events += row == 0 || memcmp(&id, &last, sizeof id) != 0;
        last = id;
    }
}

static void print_events(const struct event_file *file, const struct census *census)
{
    hsize_t bytes = 0;
    H5Fget_filesize(file->input.id, &bytes);
    print_safely("%s: %" PRIu64 " event%s, %s%s\n", file->input.fault.path, file->input.events,
                 plural(file->input.events), size_text(bytes).text,
                 file->input.is_partial ? ", incomplete: its job was stopped early" : "");
    if (file->input.events == 0)
        return;
    const hr_event_id first = census->first, last = census->last;
    if (census->lowest_run < census->highest_run)
        print_safely("Runs %u to %u. ", census->lowest_run, census->highest_run);
    print_safely("The first event is " ID_FORMAT ", and the last " ID_FORMAT ".\n", first.run,
                 first.lumi, first.event, last.run, last.lumi, last.event);
}

static void print_column(const struct input_column *column, int name_width)
{
    const hr_column *format = &column->wanted;
    print_safely("    %-*s  %-14s %10s\n", name_width, format->name, column_shape(format).text,
                 size_text(H5Dget_storage_size(column->dataset)).text);
}

static uint64_t stored_bytes(const struct product *product)
{
    const struct input_product *input = &product->input;
    uint64_t bytes = product->is_conditions ? 0 : H5Dget_storage_size(input->offsets.dataset);
    for (uint32_t c = 0; c < input->type.column_count; c++)
        bytes += H5Dget_storage_size(input->columns[c].dataset);
    return bytes;
}

static void print_columns(const struct product *product)
{
    const uint32_t count = product->input.type.column_count;
    size_t name_width = 0;
    for (uint32_t c = 0; c < count; c++)
        if (strlen(product->formats[c].name) > name_width)
            name_width = strlen(product->formats[c].name);
    for (uint32_t c = 0; c < count; c++)
        print_column(&product->input.columns[c], (int)name_width);
}

static void print_product(const struct event_file *file, const struct product *product)
{
    const uint64_t rows = product->input.rows;
    const double events = file->input.events > 0 ? (double)file->input.events : 1;
    print_safely("  %s (%s): %" PRIu64 " rows, %.1f an event, %s\n", product->label,
                 product->type_name, rows, (double)rows / events,
                 size_text(stored_bytes(product)).text);
    print_columns(product);
}

static void print_conditions(const struct product *table)
{
    print_safely("  %s: %" PRIu64 " rows, %s\n", table->label, table->input.rows,
                 size_text(stored_bytes(table)).text);
    print_columns(table);
}

static void print_sums(const struct sums *sums)
{
    uint64_t total = 0;
    for (size_t i = 0; i < sums->count; i++)
        total += (uint64_t)sums->values[i];
    print_safely("  %s: %" PRId64 " in all\n", sums->label, (int64_t)total);
    for (size_t a = 0; a < sums->axis_count; a++)
        print_safely("    %s: %u bins from %g to %g\n", sums->axis_names[a], sums->axes[a].bins,
                     sums->axes[a].low, sums->axes[a].high);
}

static void print_problems(const struct event_file *file, const struct census *census)
{
    const bool has_any = file->problems && file->problems->input.rows + file->skipped_rows > 0;
    puts(has_any ? "\nProblems:" : "\nNo problems are recorded.");
    for (size_t code = 0; code < file->problem_name_count; code++)
        if (census->problems[code].events > 0)
            print_safely("  %s: %" PRIu64 " in %" PRIu64 " event%s\n", file->problem_names[code],
                         census->problems[code].count, census->problems[code].events,
                         plural(census->problems[code].events));
    if (census->skipped_events > 0)
        print_safely("Skipped, and not among the others: %" PRIu64 " bad event%s\n",
                     census->skipped_events, plural(census->skipped_events));
}

static herr_t print_fact(hid_t group, const char *key, const H5A_info_t *info, void *unused)
{
    (void)info, (void)unused;
    char *value = strcmp(key, "job") == 0 ? NULL : attribute_read_long_text(group, key, 0);
    if (value)
        print_safely("  %s: %s\n", key, value);
    free(value);
    return 0;
}

static void print_provenance(const struct event_file *file)
{
    hid_t group = H5Gopen2(file->input.id, "/provenance", H5P_DEFAULT);
    puts(group >= 0 ? "\nProvenance:" : "\nNo provenance is recorded.");
    attribute_visit_all(group, print_fact, NULL);
    hdf5_close(&group);
}

static void print_contents(struct event_file *file, struct census *census)
{
    census->lowest_run = UINT32_MAX;
    while (event_file_advance(file))
        count_window(file, census);
    count_problems(file, census);
    if (event_file_failed(file))
        return;
    print_events(file, census);
    puts("\nProducts:");
    for (size_t i = 0; i < file->product_count; i++)
        if (&file->products[i] != file->problems)
            print_product(file, &file->products[i]);
    for (size_t i = 0; i < file->sums_count; i++) {
        fputs(i == 0 ? "\nSums:\n" : "", stdout);
        print_sums(&file->sums[i]);
    }
    for (size_t i = 0; i < file->conditions_count; i++) {
        fputs(i == 0 ? "\nConditions:\n" : "", stdout);
        print_conditions(&file->conditions[i]);
    }
    print_problems(file, census);
    print_provenance(file);
}

static void print_job(struct event_file *file)
{
    hid_t group = H5Gopen2(file->input.id, "/provenance", H5P_DEFAULT);
    char *text = attribute_read_long_text(group, "job", 0);
    if (!text)
        fault_set(&file->input.fault, "it records no job, so hetreco did not write it");
    for (const char *c = text; c && *c; c++)
        putchar(iscntrl((unsigned char)*c) && *c != '\n' && *c != '\t' ? '?' : *c);
    free(text);
    hdf5_close(&group);
}

static bool take_option(void *context, int option, const char *value)
{
    (void)option, (void)value;
    bool *wants_job = context;
    *wants_job = true;
    return true;
}

static int execute(void *context, const hr_job_options *options, char **operands)
{
    (void)options;
    const bool *wants_job = context;
    struct event_file *file = event_file_open(operands[0], (struct words){0});
    struct census *census = allocate(1, sizeof *census);
    if (!event_file_failed(file) && *wants_job)
        print_job(file);
    else if (!event_file_failed(file))
        print_contents(file, census);
    fault_from_mishap(&file->input.fault);
    free(census);
    return event_file_close(file) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

int command_inspect(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION, {"job", no_argument, NULL, FIRST_OWN_OPTION}, {0}};
    bool wants_job = false;
    const struct command command = {
        .name = "inspect",
        .usage = usage,
        .options = options,
        .take_option = take_option,
        .execute = execute,
        .least_operands = 1,
        .most_operands = 1,
        .operands = "one event file",
        .context = &wants_job,
    };
    return command_main(&command, argc, argv);
}
