#include "event_file.h"

#include "hdf5/attribute.h"
#include "hdf5/group.h"
#include "hdf5/output_file.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool matches(const char *pattern, const char *label)
{
    return strcmp(pattern, label) == 0 || fnmatch(pattern, label, 0) == 0;
}

static bool is_chosen(const char *label, struct words patterns)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (matches(patterns.items[i], label))
            return true;
    return patterns.count == 0;
}

static void leave_out(struct event_file *file, const char *group, const char *name,
                      const char *cause)
{
    if (!fault_from_mishap(&file->input.fault))
        return;
    console_warning("%s: %s/%s is left out: %s", file->input.fault.path, group, name, cause);
    file->left_out++;
}

static bool name_member(struct event_file *file, hid_t group, size_t index, char name[NAME_SIZE])
{
    const bool has_name = group_member(group, index, name);
    if (!has_name)
        leave_out(file, "...", name, "its name has more than 255 characters");
    return has_name;
}

static void note_other_members(struct event_file *file, const struct product *product, hid_t group)
{
    char name[NAME_SIZE] = "";
    for (size_t i = 0; i < group_size(group); i++)
        if (name_member(file, group, i, name) && !group_accounts_for(&product->input.type, name))
            leave_out(file, product->label, name, group_objection(group, name).text);
}

static void read_problem_names(struct event_file *file, hid_t group)
{
    while (file->problem_name_count < MAX_PROBLEM_CODES &&
           attribute_read_text(group, "names", file->problem_name_count,
                               file->problem_names[file->problem_name_count]))
        file->problem_name_count++;
}

static void make_room(struct event_file *file, struct product *product, size_t columns)
{
    product->formats = allocate(columns, sizeof *product->formats);
    product->column_names = allocate(columns, sizeof *product->column_names);
    product->input.columns = allocate(columns, sizeof *product->input.columns);
    product->cursors = allocate(columns, sizeof *product->cursors);
    for (size_t c = 0; c < columns; c++)
        product->cursors[c] =
            (struct cursor){.column = &product->input.columns[c], &file->input.fault};
}

static void open_product(struct event_file *file, struct product *product, hid_t group)
{
    struct input_product *input = &product->input;
    attribute_read_text(group, "type", 0, product->type_name);
    *input = (struct input_product){.next = file->input.products, .name = product->label};
    input->type.name = product->type_name;
    file->input.products = input;
    if (strcmp(product->label, HR_PROBLEMS_LABEL) == 0) {
        input->type = hr_problem_rows_type;
        file->problems = product;
        read_problem_names(file, group);
    }
    make_room(file, product, input->type.column_count + group_size(group));
    group_add_columns(group, &input->type,
                      (struct more_columns){product->formats, product->column_names});
    input->window = allocate(WINDOW_EVENTS + 1, sizeof *input->window);
    if (input_file_open_product(&file->input, input))
        note_other_members(file, product, group);
}

static void open_products(struct event_file *file, struct words patterns)
{
    hid_t products = H5Gopen2(file->input.id, "/products", H5P_DEFAULT);
    const size_t count = group_size(products);
    file->products = allocate(count, sizeof *file->products);
    for (size_t i = 0; i < count && !event_file_failed(file); i++) {
        struct product *product = &file->products[file->product_count];
        if (!name_member(file, products, i, product->label) || !is_chosen(product->label, patterns))
            continue;
        hid_t group = group_open_product(products, product->label);
        if (group >= 0) {
            open_product(file, product, group);
            file->product_count++;
        } else {
            leave_out(file, "/products", product->label, "it is not a group with offsets");
        }
        hdf5_close(&group);
    }
    hdf5_close(&products);
}

/* The first column says how many rows the table has. */
static void add_conditions_column(struct event_file *file, struct product *table, hid_t group,
                                  size_t member)
{
    struct input_product *input = &table->input;
    const uint32_t c = input->type.column_count;
    char *name = table->column_names[c];
    uint64_t rows;
    if (!name_member(file, group, member, name))
        return;
    if (!input_column_describe(group, name, &table->formats[c], &rows) ||
        (c > 0 && rows != input->rows)) {
        leave_out(file, table->label, name, "it is not a column of numbers, as long as the others");
        return;
    }
    table->formats[c].name = name;
    input->rows = rows;
    input->type.column_count++;
    char *path = allocate_text("/" CONDITIONS_GROUP "/%s", table->label);
    input_column_open(&input->columns[c], &file->input.fault, file->input.id, path,
                      &table->formats[c]);
    free(path);
}

static void open_conditions(struct event_file *file, struct words patterns)
{
    hid_t tables = H5Gopen2(file->input.id, CONDITIONS_GROUP, H5P_DEFAULT);
    const size_t count = group_size(tables);
    file->conditions = allocate(count, sizeof *file->conditions);
    for (size_t i = 0; i < count && !event_file_failed(file); i++) {
        struct product *table = &file->conditions[file->conditions_count];
        if (!name_member(file, tables, i, table->label) || !is_chosen(table->label, patterns))
            continue;
        hid_t group = H5Gopen2(tables, table->label, H5P_DEFAULT);
        if (group < 0) {
            leave_out(file, "/" CONDITIONS_GROUP, table->label, "it is not a group");
            continue;
        }
        file->conditions_count++;
        table->is_conditions = true;
        make_room(file, table, group_size(group));
        for (size_t member = 0; member < group_size(group); member++)
            add_conditions_column(file, table, group, member);
        hdf5_close(&group);
    }
    hdf5_close(&tables);
}

static void open_sums(struct event_file *file, struct words patterns)
{
    hid_t group = H5Gopen2(file->input.id, "/sums", H5P_DEFAULT);
    const size_t count = group_size(group);
    file->sums = allocate(count, sizeof *file->sums);
    for (size_t i = 0; i < count && !event_file_failed(file); i++) {
        struct sums *sums = &file->sums[file->sums_count];
        if (name_member(file, group, i, sums->label) && is_chosen(sums->label, patterns)) {
            sums_read(sums, &file->input.fault, group);
            file->sums_count++;
        }
    }
    hdf5_close(&group);
}

static void open_skipped(struct event_file *file)
{
    struct fault *fault = &file->input.fault;
    if (H5Lexists(file->input.id, "/skipped", H5P_DEFAULT) <= 0)
        return;
    for (size_t c = 0; c < SKIPPED_COLUMNS; c++) {
        struct input_column *column = &file->skipped_columns[c];
        file->skipped[c] = (struct cursor){.column = column, fault};
        if (input_column_open(column, fault, file->input.id, "/skipped", &event_formats[c]) &&
            column->rows != file->skipped_columns[0].rows)
            fault_set(fault, "the columns of /skipped differ in length");
    }
    file->skipped_rows = fault->is_set ? 0 : file->skipped_columns[0].rows;
}

struct event_file *event_file_open(const char *path, struct words patterns)
{
    struct event_file *file = allocate(1, sizeof *file);
    file->problem_names = allocate(MAX_PROBLEM_CODES, sizeof *file->problem_names);
    if (input_file_open(&file->input, path)) {
        open_products(file, patterns);
        open_conditions(file, patterns);
        open_sums(file, patterns);
        if (is_chosen(HR_PROBLEMS_LABEL, patterns))
            open_skipped(file);
    }
    fault_from_mishap(&file->input.fault);
    return file;
}

static void close_datasets(struct event_file *file)
{
    for (size_t c = 0; c < SKIPPED_COLUMNS; c++)
        input_column_close(&file->skipped_columns[c]);
    for (size_t i = 0; i < file->conditions_count; i++)
        for (uint32_t c = 0; c < file->conditions[i].input.type.column_count; c++)
            input_column_close(&file->conditions[i].input.columns[c]);
    input_file_close(&file->input);
}

static void reopen_products(struct event_file *file)
{
    hid_t products = H5Gopen2(file->input.id, "/products", H5P_DEFAULT);
    file->has_more = group_size(products) > file->product_count;
    for (size_t i = 0; i < file->product_count; i++) {
        struct product *product = &file->products[i];
        hid_t group = H5Gopen2(products, product->label, H5P_DEFAULT);
        input_file_open_product(&file->input, &product->input);
        if (product == file->problems)
            read_problem_names(file, group);
        file->has_more |= group_size(group) > 1 + product->input.type.column_count;
        hdf5_close(&group);
    }
    hdf5_close(&products);
}

bool event_file_move_to(struct event_file *file, const char *path)
{
    close_datasets(file);
    file->problem_name_count = file->skipped_rows = 0;
    if (!input_file_open(&file->input, path))
        return false;
    reopen_products(file);
    hid_t group = file->sums_count > 0 ? H5Gopen2(file->input.id, "/sums", H5P_DEFAULT) : 0;
    for (size_t i = 0; i < file->sums_count; i++)
        sums_read(&file->sums[i], &file->input.fault, group);
    hdf5_close(&group);
    open_skipped(file);
    return fault_from_mishap(&file->input.fault);
}

bool event_file_failed(const struct event_file *file)
{
    return file->input.fault.is_set;
}

static void free_product(struct product *product)
{
    for (uint32_t c = 0; c < product->input.type.column_count; c++)
        free(product->cursors[c].rows);
    free(product->cursors);
    free(product->input.window);
    free(product->input.columns);
    free(product->column_names);
    free(product->formats);
}

bool event_file_close(struct event_file *file)
{
    const bool has_failed = event_file_failed(file);
    if (has_failed)
        console_error("%s", file->input.fault.message);
    close_datasets(file);
    for (size_t c = 0; c < SKIPPED_COLUMNS; c++)
        free(file->skipped[c].rows);
    for (size_t i = 0; i < file->product_count; i++)
        free_product(&file->products[i]);
    for (size_t i = 0; i < file->conditions_count; i++)
        free_product(&file->conditions[i]);
    for (size_t i = 0; i < file->sums_count; i++)
        free(file->sums[i].values);
    free(file->sums);
    free(file->conditions);
    free(file->products);
    free(file->problem_names);
    free(file);
    return !has_failed;
}

bool event_file_advance(struct event_file *file)
{
    const uint64_t next = file->input.window_first + file->input.window_count;
    return next < file->input.events && input_file_load_window(&file->input, next);
}

hr_event_id event_file_id(const struct event_file *file, uint64_t event)
{
    const struct input_file *input = &file->input;
    return (hr_event_id){input->runs[event], input->lumis[event], input->numbers[event]};
}

hr_event_id event_file_skipped_id(struct event_file *file, uint64_t row)
{
    return (hr_event_id){cursor_u32(&file->skipped[COLUMN_RUN], row),
                         cursor_u32(&file->skipped[COLUMN_LUMI], row),
                         *(const uint64_t *)cursor_at(&file->skipped[COLUMN_EVENT], row)};
}

uint32_t event_file_code(struct event_file *file, struct cursor *codes, uint64_t row)
{
    const uint32_t code = cursor_u32(codes, row);
    if (code < file->problem_name_count)
        return code;
    fault_set(&file->input.fault, "the problem code %u has no name", code);
    return 0;
}

struct product *event_file_product(const struct event_file *file, const char *label)
{
    for (size_t i = 0; i < file->product_count; i++)
        if (strcmp(file->products[i].label, label) == 0)
            return &file->products[i];
    return NULL;
}

struct product *event_file_conditions(const struct event_file *file, const char *label)
{
    for (size_t i = 0; i < file->conditions_count; i++)
        if (strcmp(file->conditions[i].label, label) == 0)
            return &file->conditions[i];
    return NULL;
}

struct sums *event_file_sums(const struct event_file *file, const char *label)
{
    for (size_t i = 0; i < file->sums_count; i++)
        if (strcmp(file->sums[i].label, label) == 0)
            return &file->sums[i];
    return NULL;
}

bool event_file_has_match(const struct event_file *file, const char *pattern)
{
    bool has_one = false;
    for (size_t i = 0; i < file->product_count; i++)
        has_one |= matches(pattern, file->products[i].label);
    for (size_t i = 0; i < file->conditions_count; i++)
        has_one |= matches(pattern, file->conditions[i].label);
    for (size_t i = 0; i < file->sums_count; i++)
        has_one |= matches(pattern, file->sums[i].label);
    return has_one;
}

uint32_t product_find_column(const struct product *product, const char *name)
{
    uint32_t c = 0;
    while (c < product->input.type.column_count && strcmp(product->formats[c].name, name) != 0)
        c++;
    return c;
}
