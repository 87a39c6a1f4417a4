#include "plugin/params.h"

#include "base/path.h"
#include "base/suggest.h"

#include "private.h"

#include <hetreco/io.h>

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* One parameter on its way from text to member. */
struct parse {
    struct region *region;
    const hr_field *field;
    const struct setting *setting;
};

static const struct number_kind {
    size_t size;
    double lowest, highest;
    const char *description;
} number_kinds[] = {
    [HR_FIELD_I32] = {4, INT32_MIN, INT32_MAX, "a whole number of 32 bits"},
    [HR_FIELD_U32] = {4, 0, UINT32_MAX, "a whole number from 0 to 4294967295"},
    [HR_FIELD_U64] = {8, 0, 0x1p64, "a whole number of 0 or more"},
    [HR_FIELD_F32] = {4, -FLT_MAX, FLT_MAX, "a finite number"},
    [HR_FIELD_F64] = {8, -DBL_MAX, DBL_MAX, "a finite number"},
};

/* What a shell or CMSSW would take as more than a name. */
static const struct {
    const char *pattern, *advice;
} foreign_paths[] = {
    {"~*", "'~' is not expanded here, so write the folder out"},
    {"$*", "variables are not expanded here, so write the value out"},
    {"file:*", "leave out 'file:'"},
    {"[a-z]*://*", "a job takes local files only, so copy or mount it"},
};

char *setting_path(struct region *region, const struct setting *setting, struct slice path)
{
    char *typed = slice_keep(region, path);
    for (size_t i = 0; typed && i < HR_COUNT(foreign_paths); i++) {
        if (fnmatch(foreign_paths[i].pattern, typed, 0) == 0) {
            log_mistake(region->log, setting->origin, "%s: %s; or put './' before such a name",
                        typed, foreign_paths[i].advice);
            return NULL;
        }
    }
    return typed ? path_under(region, setting->folder, path) : NULL;
}

bool field_is_param(const hr_field *field)
{
    return field->kind <= HR_FIELD_FILES;
}

bool field_is_made(const hr_field *field)
{
    return field->kind == HR_FIELD_OUTPUT || field->kind == HR_FIELD_SUMS;
}

bool field_takes_any(const hr_field *field)
{
    return field->kind == HR_FIELD_INPUT && strcmp(field->type->name, hr_any_type.name) == 0;
}

static bool refuse(const struct parse *parse, struct slice value, const char *expected,
                   const char *detail)
{
    log_mistake(parse->region->log, parse->setting->origin, "%s: '%.*s' is not %s%s",
                parse->field->name, value.length < 200 ? value.length : 200, value.text, expected,
                detail);
    return false;
}

bool hr_parse_bytes(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "KMGT";
    if (!isdigit((unsigned char)*text) || strpbrk(text, "xX"))
        return false;
    char *end;
    double value = strtod(text, &end);
    end += strspn(end, " ");
    const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;
    if (prefix) {
        value = ldexp(value, 10 * (int)(prefix - prefixes + 1));
        end += end[1] == 'i' ? 2 : 1;
    }
    if (toupper((unsigned char)*end) == 'B')
        end++;
    const bool splits_byte = value != floor(value) && (!prefix || value < 1);
    if (*end != '\0' || splits_byte || value >= 0x1p63)
        return false;
    *bytes = (uint64_t)value;
    return true;
}

static void parse_bool(const struct parse *parse, struct slice value, bool *member)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < HR_COUNT(words); i++) {
        if (strlen(words[i]) == (size_t)value.length &&
            strncasecmp(words[i], value.text, strlen(words[i])) == 0) {
            *member = i % 2 == 1;
            return;
        }
    }
    refuse(parse, value, "true or false", "");
}

static void parse_choice(const struct parse *parse, struct slice value, uint32_t *member)
{
    const char *word = slice_keep(parse->region, value);
    if (!word)
        return;
    struct suggestion nearest = {.mistyped = word};
    struct slice choice;
    *member = 0;
    for (const char *rest = parse->field->choices; list_next(&rest, &choice); ++*member) {
        if (slice_is(choice, word))
            return;
        suggest(&nearest, choice);
    }
    log_mistake(parse->region->log, parse->setting->origin, "%s: '%.200s' is not one of %s%s",
                parse->field->name, word, parse->field->choices, nearest.text);
}

static bool is_in_range(const char *range, double value)
{
    const char *dots = range ? strstr(range, "..") : NULL;
    if (!dots)
        return true;
    const bool too_low = dots > range && value < strtod(range, NULL);
    const bool too_high = dots[2] != '\0' && value > strtod(dots + 2, NULL);
    return !too_low && !too_high;
}

/* Digits are read exactly, since a double cannot hold every seed; 1e6 goes through the double. */
static bool store_u64(const char *text, double value, uint64_t *member)
{
    char *end;
    errno = 0;
    *member = strtoull(text, &end, 10);
    if (*end == '\0')
        return errno == 0;
    if (value >= 0x1p53)
        return false;
    *member = (uint64_t)value;
    return true;
}

static bool store_number(hr_field_kind kind, const char *text, double value, void *member)
{
    const bool is_whole = value == floor(value);
    switch (kind) {
    case HR_FIELD_I32:
        *(int32_t *)member = (int32_t)value;
        return is_whole;
    case HR_FIELD_U32:
        *(uint32_t *)member = (uint32_t)value;
        return is_whole;
    case HR_FIELD_U64:
        return is_whole && store_u64(text, value, member);
    case HR_FIELD_F32:
        *(float *)member = (float)value;
        return true;
    default:
        *(double *)member = value;
        return true;
    }
}

static bool parse_number(const struct parse *parse, struct slice item, void *member)
{
    const hr_field *field = parse->field;
    const struct number_kind *kind = &number_kinds[field->kind];
    const char *text = slice_keep(parse->region, item);
    if (!text)
        return false;
    double value;
    if (field->kind == HR_FIELD_U64 && field->unit && strcmp(field->unit, "bytes") == 0) {
        if (!hr_parse_bytes(text, member))
            return refuse(parse, item, "a size such as 500M or 2G", "");
        value = (double)*(const uint64_t *)member;
    } else {
        char *end;
        value = strtod(text, &end);
        const bool fits = end > text && !*end && value >= kind->lowest && value <= kind->highest;
        if (!fits || !store_number(field->kind, text, value, member))
            return refuse(parse, item, kind->description, "");
    }
    return is_in_range(field->range, value) || refuse(parse, item, "in the range ", field->range);
}

size_t param_capacity(const hr_field *field)
{
    const bool is_number = field->kind >= HR_FIELD_I32 && field->kind <= HR_FIELD_F64;
    return is_number ? field->size / number_kinds[field->kind].size : 0;
}

static void parse_numbers(const struct parse *parse, struct slice whole, char *self)
{
    const hr_field *field = parse->field;
    const size_t size = number_kinds[field->kind].size, capacity = param_capacity(field);
    char *member = self + field->offset;
    if (capacity == 1 && !field->is_list) {
        parse_number(parse, whole, member);
        return;
    }
    const char *list = list_unquote(parse->region, parse->setting->text);
    const size_t length = list_length(list);
    if (length > capacity || length < (field->is_list ? 1 : capacity)) {
        log_mistake(parse->region->log, parse->setting->origin,
                    "%s: needs %s%zu values separated by commas, but has %zu", field->name,
                    field->is_list ? "1 to " : "", capacity, length);
        return;
    }
    struct slice item;
    for (const char *rest = list; list_next(&rest, &item); member += size)
        if (!parse_number(parse, item, member))
            return;
    if (field->is_list)
        *(uint32_t *)(void *)(self + field->count_offset) = (uint32_t)length;
}

void param_parse(struct region *region, const hr_field *field, const struct setting *setting,
                 void *self)
{
    const struct parse parse = {region, field, setting};
    const struct slice value = slice_unquote(slice_of(setting->text));
    void *member = (char *)self + field->offset;
    if (field->choices)
        parse_choice(&parse, value, member);
    else if (field->kind == HR_FIELD_BOOL)
        parse_bool(&parse, value, member);
    else if (field->kind == HR_FIELD_TEXT)
        *(const char **)member = slice_keep(region, value);
    else
        parse_numbers(&parse, value, self);
}

const char *param_text(const hr_field *field, const void *self)
{
    const void *member = (const char *)self + field->offset;
    return *(const char *const *)member;
}

hr_files param_paths(const hr_field *field, const void *self)
{
    const void *member = (const char *)self + field->offset;
    if (field->kind == HR_FIELD_FILES)
        return *(const hr_files *)member;
    const char *const *path = member;
    const size_t count = field->kind == HR_FIELD_PATH && *path;
    return (hr_files){.paths = path, .count = count, .end = count};
}
