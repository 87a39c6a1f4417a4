#include "catalogue.h"

#include "attribute.h"

#include <stdio.h>
#include <string.h>

static size_t member_count(hid_t group)
{
    H5G_info_t info;
    return H5Gget_info(group, &info) >= 0 ? info.nlinks : 0;
}

static bool member_name(hid_t group, size_t index, char name[NAME_SIZE])
{
    const ssize_t length = H5Lget_name_by_idx(group, ".", H5_INDEX_NAME, H5_ITER_INC, index, name,
                                              NAME_SIZE, H5P_DEFAULT);
    return length > 0 && length < NAME_SIZE;
}

static const char *keep_text(hr_setup *setup, const char *text)
{
    char *kept = hr_setup_memory(setup, strlen(text) + 1, 1);
    return kept ? memcpy(kept, text, strlen(text) + 1) : NULL;
}

static bool is_accounted_for(const hr_product_type *type, const char *name)
{
    for (uint32_t c = 0; c < type->column_count; c++)
        if (strcmp(type->columns[c].name, name) == 0)
            return true;
    return strcmp(name, "offsets") == 0;
}

/* The rows that the offsets promise. If they cannot be read, opening the product says why. */
static uint64_t promised_rows(hid_t group)
{
    static const hr_column offsets = {.name = "offsets", .element = HR_U64, .width = 1};
    struct fault ignored = {.path = ""};
    struct input_column column = {0};
    uint64_t rows = 0;
    if (input_column_open(&column, &ignored, group, ".", &offsets) && column.rows > 0)
        input_column_read(&column, &ignored, column.rows - 1, 1, &rows);
    input_column_close(&column);
    return rows;
}

static bool describe_type(hr_setup *setup, hid_t group, struct input_product *product)
{
    hr_product_type *type = &product->type;
    const hr_product_type *declared = hr_find_type(setup, type->name);
    const size_t members = member_count(group);
    product->declared_columns = type->column_count = declared ? declared->column_count : 0;
    hr_column *columns = hr_setup_memory(setup, type->column_count + members, sizeof *columns);
    if (!columns)
        return false;
    if (declared)
        memcpy(columns, declared->columns, type->column_count * sizeof *columns);
    type->columns = columns;

    const uint64_t product_rows = promised_rows(group);
    for (size_t i = 0; i < members; i++) {
        char name[NAME_SIZE];
        hr_column column = {.unit = "", .help = ""};
        uint64_t rows;
        if (member_name(group, i, name) && !is_accounted_for(type, name) &&
            input_column_describe(group, name, &column, &rows) && rows == product_rows &&
            (column.name = keep_text(setup, name)))
            columns[type->column_count++] = column;
    }
    return true;
}

static void offer_product(hr_setup *setup, struct input_file *file, hid_t group, const char *name)
{
    /* A group without a type is offered too, so that a job that wants it is told why not. */
    char type_name[NAME_SIZE] = "(none)";
    attribute_read_text(group, "type", 0, type_name);
    struct input_product *product = hr_setup_memory(setup, 1, sizeof *product);
    if (!product || !(product->name = keep_text(setup, name)) ||
        !(product->type.name = keep_text(setup, type_name)) ||
        !describe_type(setup, group, product))
        return;
    product->label = hr_offer_product(setup, product->name, &product->type);
    if (!product->label)
        return;
    product->next = file->products;
    file->products = product;
}

void catalogue_offer_products(hr_setup *setup, struct input_file *file)
{
    hid_t products = H5Gopen2(file->id, "/products", H5P_DEFAULT);
    const size_t count = member_count(products);
    for (size_t i = 0; i < count; i++) {
        char name[NAME_SIZE];
        if (!member_name(products, i, name) || strcmp(name, HR_PROBLEMS_LABEL) == 0)
            continue;
        hid_t group = H5Gopen2(products, name, H5P_DEFAULT);
        if (group >= 0 &&
            (H5Lexists(group, "offsets", H5P_DEFAULT) > 0 || H5Aexists(group, "type") > 0))
            offer_product(setup, file, group, name);
        hdf5_close(&group);
    }
    hdf5_close(&products);
}

void catalogue_warn_of_left_out(hr_setup *setup, const struct input_file *file,
                                const struct input_product *product)
{
    char path[2 * NAME_SIZE], name[NAME_SIZE];
    snprintf(path, sizeof path, "/products/%s", product->name);
    hid_t group = H5Gopen2(file->id, path, H5P_DEFAULT);
    const size_t members = member_count(group);
    for (size_t i = 0; i < members; i++)
        if (member_name(group, i, name) && !is_accounted_for(&product->type, name))
            hr_setup_warn(setup,
                          "%s: %s/%s is not kept: it is not a table of numbers with the product's "
                          "rows in the first file",
                          file->fault.path, path, name);
    hdf5_close(&group);
}
