/* What the groups of an event file hold, whoever declared it. */
#ifndef PLUGINS_HDF5_GROUP_H
#define PLUGINS_HDF5_GROUP_H

#include "library.h"

/* 0 if it is no group. */
size_t group_size(hid_t group);
/* The name of a member, in the order of names. False if it is too long. */
bool group_member(hid_t group, size_t index, char name[NAME_SIZE]);

/* Opens a member of /products, unless it is some other thing that a user has put there. */
hid_t group_open_product(hid_t products, const char *name);

/* Room for a product's columns beyond those that a plugin declares: one for each member. */
struct more_columns {
    hr_column *columns; /* for the declared ones too */
    char (*names)[NAME_SIZE];
};

/* Gives the type each further table of numbers in the group that has the product's rows. */
void group_add_columns(hid_t group, hr_product_type *type, struct more_columns room);
/* Why a member of a product's group cannot be one of its columns; or "" if it could. */
struct objection {
    char text[128];
};
struct objection group_objection(hid_t group, const char *name);
/* Whether a member is the offsets, or one of the type's columns. */
bool group_accounts_for(const hr_product_type *type, const char *name);

#endif
