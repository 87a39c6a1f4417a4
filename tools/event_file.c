#include "event_file.h"

#include "hdf5/attribute.h"
#include "hdf5/group.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool matches(const char *pattern, const char *label)
{
    return strcmp(pattern, label) == 0 || fnmatch(pattern, label, 0) == 0;
}

static bool is_chosen(const char *label, char *const *patterns)
{
    for (char *const *pattern = patterns; pattern && *pattern; pattern++)
        if (matches(*pattern, label))
            return true;
    return !patterns || !*patterns;
}

static void leave_out(struct event_file *file, const char *group, const char *name,
                      const char *cause)
{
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
    const size_t capacity = input->type.column_count + group_size(group);
    product->formats = allocate(capacity, sizeof *product->formats);
    product->column_names = allocate(capacity, sizeof *product->column_names);
    group_add_columns(group, &input->type,
                      (struct more_columns){product->formats, product->column_names});

    input->columns = allocate(capacity, sizeof *input->columns);
    input->window = allocate(WINDOW_EVENTS + 1, sizeof *input->window);
    product->cursors = allocate(capacity, sizeof *product->cursors);
    for (uint32_t c = 0; c < input->type.column_count; c++)
        product->cursors[c] = (struct cursor){.column = &input->columns[c], &file->input.fault};
    if (input_file_open_product(&file->input, input))
        note_other_members(file, product, group);
}

static void open_products(struct event_file *file, char *const *patterns)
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

static void open_sums(struct event_file *file, char *const *patterns)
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

struct event_file *event_file_open(const char *path, char *const *patterns)
{
    struct event_file *file = allocate(1, sizeof *file);
    file->problem_names = allocate(MAX_PROBLEM_CODES, sizeof *file->problem_names);
    if (input_file_open(&file->input, path)) {
        open_products(file, patterns);
        open_sums(file, patterns);
        if (is_chosen(HR_PROBLEMS_LABEL, patterns))
            open_skipped(file);
    }
    return file;
}

static void close_datasets(struct event_file *file)
{
    for (size_t c = 0; c < SKIPPED_COLUMNS; c++)
        input_column_close(&file->skipped_columns[c]);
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
    return !event_file_failed(file);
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
    for (size_t i = 0; i < file->sums_count; i++)
        free(file->sums[i].values);
    free(file->sums);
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
