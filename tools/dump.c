#include "common/id_set.h"
#include "event_file.h"
#include "sheet.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: hetreco dump FILE LABEL [OPTION]...\n"
    "Prints a product, conditions or sums of an event file: a line for each row or bin.\n\n"
    "  --format FORMAT  text (the default), csv or json\n"
    "  --columns LIST   only these, separated by commas\n"
    "  --events LIST    only these: EVENT, RUN:LUMI:EVENT with * for any, or ranges such as 1-10\n"
    "  --max-events N   only the first N of them\n"
    "  --help           show this text\n";

enum { OPTION_FORMAT = FIRST_OWN_OPTION, OPTION_COLUMNS, OPTION_EVENTS, OPTION_MAX_EVENTS };
enum { RUN, LUMI, EVENT, INDEX, FIRST_COLUMN };

struct dump {
    struct words columns;
    struct id_set events;
    uint64_t max_events;

    struct event_file *file;
    struct product *product;
    struct sheet sheet;
    struct cursor **cursors; /* by field */
};

static bool take_events(struct dump *dump, const char *list)
{
    const char *bad = id_set_add_list(&dump->events, list);
    if (dump->events.lacks_memory)
        required(NULL);
    id_set_sort(&dump->events);
    return expect_value(!bad && dump->events.count > 0, "--events", bad ? bad : list, ID_FORMS);
}

static bool take_max_events(struct dump *dump, const char *text)
{
    char *end;
    errno = 0;
    dump->max_events = strtoull(text, &end, 10);
    const bool is_valid = isdigit((unsigned char)*text) && !*end && errno != ERANGE;
    return expect_value(is_valid, "--max-events", text, "a whole number from 0 to 2^64 - 1");
}

static bool take_option(void *context, int option, const char *value)
{
    static const char *const formats[] = {"text", "csv", "json", NULL};
    struct dump *dump = context;
    int format;
    switch (option) {
    case OPTION_FORMAT:
        if (!parse_format(value, formats, "text, csv or json", &format))
            return false;
        dump->sheet.format = (enum sheet_format)format;
        return true;
    case OPTION_COLUMNS:
        words_add_list(&dump->columns, value);
        return true;
    case OPTION_EVENTS:
        return take_events(dump, value);
    default:
        return take_max_events(dump, value);
    }
}

static bool has_field(const struct sheet *sheet, const char *name)
{
    for (size_t i = 0; i < sheet->field_count; i++)
        if (strcmp(sheet->fields[i].name, name) == 0)
            return true;
    return false;
}

/* A name that is taken gets the label before it. */
static struct field *add_field(struct sheet *sheet, const char *label, hr_column format)
{
    const bool is_taken = has_field(sheet, format.name);
    struct field *field = &sheet->fields[sheet->field_count++];
    *field = (struct field){.element = format.element, .width = format.width};
    snprintf(field->name, sizeof field->name, "%s%s%s", is_taken ? label : "", is_taken ? "." : "",
             format.name);
    return field;
}

static void add_number(struct sheet *sheet, const char *name, hr_element element, const void *value,
                       int characters)
{
    struct field *field = add_field(sheet, "sums", (hr_column){.name = name, element, 1});
    field->value = value;
    field->characters = characters;
}

static void add_column(struct dump *dump, uint32_t c)
{
    dump->cursors[dump->sheet.field_count] = &dump->product->cursors[c];
    add_field(&dump->sheet, dump->product->label, dump->product->formats[c]);
}

static bool choose_columns(struct dump *dump)
{
    const struct product *product = dump->product;
    const uint32_t count = product->input.type.column_count;
    for (uint32_t c = 0; dump->columns.count == 0 && c < count; c++)
        add_column(dump, c);
    for (size_t i = 0; i < dump->columns.count; i++) {
        const char *name = dump->columns.items[i];
        if (product_find_column(product, name) < count) {
            add_column(dump, product_find_column(product, name));
        } else if (!has_field(&dump->sheet, name)) {
            console_error("--columns: %s has no column '%s'; 'hetreco inspect' lists them",
                          product->label, name);
            return false;
        }
    }
    if (product == dump->file->problems)
        add_field(&dump->sheet, product->label, (hr_column){.name = "problem"});
    return true;
}

static void print_event(struct dump *dump, uint64_t event)
{
    struct sheet *sheet = &dump->sheet;
    const uint64_t *offsets = &dump->product->input.window[event];
    const hr_event_id id = event_file_id(dump->file, event);
    uint32_t index = 0;
    sheet->fields[RUN].value = &id.run;
    sheet->fields[LUMI].value = &id.lumi;
    sheet->fields[EVENT].value = &id.event;
    sheet->fields[INDEX].value = &index;
    for (uint64_t row = offsets[0]; row < offsets[1]; row++, index++) {
        for (size_t f = FIRST_COLUMN; f < sheet->field_count; f++) {
            struct cursor *codes = &dump->product->cursors[PROBLEM_CODE];
            sheet->fields[f].value =
                dump->cursors[f]
                    ? cursor_at(dump->cursors[f], row)
                    : dump->file->problem_names[event_file_code(dump->file, codes, row)];
        }
        if (event_file_failed(dump->file))
            return;
        sheet_print_row(sheet);
    }
}

static void print_events(struct dump *dump)
{
    struct event_file *file = dump->file;
    uint64_t printed = 0;
    sheet_begin(&dump->sheet);
    while (printed < dump->max_events && !ferror(stdout) && event_file_advance(file)) {
        for (uint64_t e = 0; e < file->input.window_count && printed < dump->max_events; e++) {
            if (dump->events.count > 0 && !id_set_has(&dump->events, event_file_id(file, e)))
                continue;
            print_event(dump, e);
            printed++;
        }
    }
    sheet_end(&dump->sheet);
    if (printed == 0 && dump->events.count > 0 && dump->max_events > 0 && !event_file_failed(file))
        console_warning("%s has none of these events", file->input.fault.path);
}

static void allocate_fields(struct dump *dump)
{
    const size_t columns = dump->product->input.type.column_count + dump->columns.count;
    const size_t most_fields = FIRST_COLUMN + columns + 1; /* for a problem's name */
    dump->sheet.fields = allocate(most_fields, sizeof *dump->sheet.fields);
    dump->cursors = allocate(most_fields, sizeof(struct cursor *));
}

static bool dump_product(struct dump *dump)
{
    allocate_fields(dump);
    add_number(&dump->sheet, "run", HR_U32, NULL, 6);
    add_number(&dump->sheet, "lumi", HR_U32, NULL, 4);
    add_number(&dump->sheet, "event", HR_U64, NULL, 11);
    add_number(&dump->sheet, "index", HR_U32, NULL, 7);
    if (!choose_columns(dump))
        return false;
    print_events(dump);
    return true;
}

static bool chooses_events(const struct dump *dump)
{
    return dump->events.count > 0 || dump->max_events < UINT64_MAX;
}

static bool dump_conditions(struct dump *dump)
{
    if (chooses_events(dump)) {
        console_error("%s holds conditions, which have no events to choose", dump->product->label);
        return false;
    }
    struct sheet *sheet = &dump->sheet;
    uint64_t row;
    allocate_fields(dump);
    add_number(sheet, "index", HR_U64, &row, 7);
    if (!choose_columns(dump))
        return false;
    sheet_begin(sheet);
    for (row = 0; row < dump->product->input.rows; row++) {
        for (size_t f = 1; f < sheet->field_count; f++)
            sheet->fields[f].value = cursor_at(dump->cursors[f], row);
        if (event_file_failed(dump->file))
            break;
        sheet_print_row(sheet);
    }
    sheet_end(sheet);
    return true;
}

/* Each axis is a column, with the lower edge of the bin. */
static bool dump_sums(struct dump *dump, const struct sums *sums)
{
    if (dump->columns.count > 0 || chooses_events(dump)) {
        console_error("%s holds sums, which have no events or columns to choose", sums->label);
        return false;
    }
    float edges[HR_MAX_AXES];
    int64_t total;
    struct sheet *sheet = &dump->sheet;
    sheet->fields = allocate(HR_MAX_AXES + 1, sizeof *sheet->fields);
    for (size_t a = 0; a < sums->axis_count; a++)
        add_number(sheet, sums->axis_names[a], HR_F32, &edges[a], 0);
    add_number(sheet, "total", HR_I64, &total, 14);
    sheet_begin(sheet);
    for (size_t i = 0; i < sums->count; i++) {
        for (size_t a = 0; a < sums->axis_count; a++) {
            const hr_axis axis = sums->axes[a];
            const double bin_width = ((double)axis.high - axis.low) / axis.bins;
            edges[a] = (float)(axis.low + bin_width * sums_bin(sums, i, a));
        }
        total = sums->values[i];
        sheet_print_row(sheet);
    }
    sheet_end(sheet);
    return true;
}

static bool dump_label(struct dump *dump, const char *label)
{
    const struct sums *sums = event_file_sums(dump->file, label);
    dump->product = event_file_product(dump->file, label);
    if (dump->product)
        return dump_product(dump);
    dump->product = event_file_conditions(dump->file, label);
    if (dump->product)
        return dump_conditions(dump);
    if (!sums)
        console_error("%s has no product, conditions or sums '%s'; 'hetreco inspect' lists them",
                      dump->file->input.fault.path, label);
    return sums && dump_sums(dump, sums);
}

static int execute(void *context, const hr_job_options *options, char **operands)
{
    (void)options;
    struct dump *dump = context;
    dump->file = event_file_open(operands[0], (struct words){&operands[1], 1});
    bool is_done = !event_file_failed(dump->file) && dump_label(dump, operands[1]);
    is_done &= event_file_close(dump->file);
    return is_done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

int command_dump(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION,
        {"format", required_argument, NULL, OPTION_FORMAT},
        {"columns", required_argument, NULL, OPTION_COLUMNS},
        {"events", required_argument, NULL, OPTION_EVENTS},
        {"max-events", required_argument, NULL, OPTION_MAX_EVENTS},
        {0},
    };
    struct dump dump = {.max_events = UINT64_MAX};
    const struct command command = {
        .name = "dump",
        .usage = usage,
        .options = options,
        .take_option = take_option,
        .execute = execute,
        .least_operands = 2,
        .most_operands = 2,
        .operands = "a file and a label",
        .context = &dump,
    };
    const int status = command_main(&command, argc, argv);
    words_free(&dump.columns);
    id_set_free(&dump.events);
    free(dump.sheet.fields);
    free(dump.cursors);
    return status;
}
