#include "catalogue.h"

#include "attribute.h"
#include "group.h"

#include <stdio.h>
#include <string.h>

static const char *keep_text(hr_setup *setup, const char *text)
{
    char *kept = hr_setup_memory(setup, strlen(text) + 1, 1);
    return kept ? memcpy(kept, text, strlen(text) + 1) : NULL;
}

static bool describe_type(hr_setup *setup, hid_t group, struct input_product *product)
{
    const hr_product_type *declared = hr_find_type(setup, product->type.name);
    if (declared)
        product->type = *declared;
    product->declared_columns = product->type.column_count;
    const size_t members = group_size(group);
    const struct more_columns room = {
        hr_setup_memory(setup, product->declared_columns + members, sizeof *room.columns),
        hr_setup_memory(setup, members, sizeof *room.names),
    };
    if (room.columns && room.names)
        group_add_columns(group, &product->type, room);
    return room.columns && room.names;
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

bool catalogue_offer_products(hr_setup *setup, struct input_file *file)
{
    hid_t products = H5Gopen2(file->id, "/products", H5P_DEFAULT);
    const size_t count = group_size(products);
    for (size_t i = 0; i < count; i++) {
        char name[NAME_SIZE];
        if (!group_member(products, i, name) || strcmp(name, HR_PROBLEMS_LABEL) == 0)
            continue;
        hid_t group = group_open_product(products, name);
        if (group >= 0)
            offer_product(setup, file, group, name);
        hdf5_close(&group);
    }
    hdf5_close(&products);
    return fault_from_mishap(&file->fault);
}

void catalogue_warn_of_left_out(hr_setup *setup, const struct input_file *file,
                                const struct input_product *product)
{
    char path[2 * NAME_SIZE], name[NAME_SIZE];
    snprintf(path, sizeof path, "/products/%s", product->name);
    hid_t group = H5Gopen2(file->id, path, H5P_DEFAULT);
    const size_t members = group_size(group);
    for (size_t i = 0; i < members; i++) {
        if (!group_member(group, i, name) || group_accounts_for(&product->type, name))
            continue;
        const struct objection objection = group_objection(group, name);
        hr_setup_warn(setup, "%s: %s/%s is not kept: %s", file->fault.path, path, name,
                      *objection.text ? objection.text : "the first file has no such column");
    }
    hdf5_close(&group);
}
