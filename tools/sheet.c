#include "sheet.h"

#include "cli/json_text.h"
#include "tools.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool gives_back(const char *text, double value, hr_element element)
{
    return element == HR_F32 ? strtof(text, NULL) == value : strtod(text, NULL) == value;
}

static void write_float(struct number_text *number, double value, hr_element element)
{
    if (isnan(value)) {
        *number = (struct number_text){"nan"};
        return;
    }
    int digits = element == HR_F32 ? FLT_DIG : DBL_DIG;
    do
        snprintf(number->text, sizeof number->text, "%.*g", digits, value);
    while (!gives_back(number->text, value, element) && ++digits <= DBL_DECIMAL_DIG);
}

struct number_text number_text(const void *values, hr_element element, size_t index)
{
    struct number_text number;
    const double value = hr_number_at(values, element, index);
    if (element == HR_F32 || element == HR_F64)
        write_float(&number, value, element);
    else if (element == HR_U64)
        snprintf(number.text, sizeof number.text, "%" PRIu64, ((const uint64_t *)values)[index]);
    else
        snprintf(number.text, sizeof number.text, "%" PRId64,
                 element == HR_I64 ? ((const int64_t *)values)[index] : (int64_t)value);
    return number;
}

/* Table -------------------------------------------------------------------------------------- */

static int characters_of(const struct field *field)
{
    static const int needed[] = {
        [HR_U8] = 3,   [HR_I8] = 4,   [HR_U16] = 5,  [HR_I16] = 6,  [HR_U32] = 10,
        [HR_I32] = 11, [HR_U64] = 20, [HR_I64] = 20, [HR_F32] = 14, [HR_F64] = 24,
    };
    const int characters = field->characters > 0 ? field->characters : needed[field->element];
    const int for_title = (int)(strlen(field->name) / field->width);
    return characters > for_title ? characters : for_title;
}

static void print_table_title(const struct field *field)
{
    const int room = field->width > 0 ? (characters_of(field) + 1) * (int)field->width - 1 : 0;
    printf("  %*s", room > (int)strlen(field->name) ? room - (int)strlen(field->name) : 0, "");
    print_safely("%s", field->name);
}

static void print_table_cell(const struct field *field)
{
    putchar(' ');
    if (field->width == 0)
        print_safely(" %s", (const char *)field->value);
    for (size_t i = 0; i < field->width; i++)
        printf(" %*s", characters_of(field), number_text(field->value, field->element, i).text);
}

/* CSV ---------------------------------------------------------------------------------------- */

/* The apostrophe keeps a spreadsheet from taking the text for a formula. */
static void print_csv_text(const char *text, const char *suffix)
{
    const char *quote = strpbrk(text, ",\"\r\n") ? "\"" : "";
    printf("%s%s", quote, strspn(text, "=+-@\t\r") > 0 ? "'" : "");
    for (const char *c = text; *c; c++)
        printf("%s%c", *c == '"' ? "\"" : "", *c);
    printf("%s%s", suffix, quote);
}

static void print_csv_title(const struct field *field)
{
    if (field->width <= 1)
        print_csv_text(field->name, "");
    for (uint32_t i = 0; field->width > 1 && i < field->width; i++) {
        char index[16];
        snprintf(index, sizeof index, "[%u]", i);
        fputs(i > 0 ? "," : "", stdout);
        print_csv_text(field->name, index);
    }
}

static void print_csv_cell(const struct field *field)
{
    if (field->width == 0)
        print_csv_text(field->value, "");
    for (size_t i = 0; i < field->width; i++) {
        fputs(i > 0 ? "," : "", stdout);
        fputs(number_text(field->value, field->element, i).text, stdout);
    }
}

/* JSON --------------------------------------------------------------------------------------- */

static char *quote_for_json(const char *text)
{
    json_object *string = required(json_text(text));
    const char *quoted = json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE);
    char *kept = required(quoted ? strdup(quoted) : NULL);
    json_object_put(string);
    return kept;
}

/* JSON has no number for nan and inf, so those are strings. */
static void print_json_cell(const struct field *field)
{
    printf("%s: %s", field->json_name, field->width > 1 ? "[" : "");
    for (size_t i = 0; i < field->width; i++) {
        const char *quote = isfinite(hr_number_at(field->value, field->element, i)) ? "" : "\"";
        printf("%s%s%s%s", i > 0 ? ", " : "", quote,
               number_text(field->value, field->element, i).text, quote);
    }
    fputs(field->width > 1 ? "]" : "", stdout);
    if (field->width == 0) {
        char *text = quote_for_json(field->value);
        fputs(text, stdout);
        free(text);
    }
}

/* Rows --------------------------------------------------------------------------------------- */

static void print_fields(const struct sheet *sheet, void (*print)(const struct field *field),
                         const char *between, const char *end)
{
    for (size_t i = 0; i < sheet->field_count; i++) {
        fputs(i > 0 ? between : "", stdout);
        print(&sheet->fields[i]);
    }
    fputs(end, stdout);
}

void sheet_begin(struct sheet *sheet)
{
    if (sheet->format == SHEET_TABLE)
        print_fields(sheet, print_table_title, "", "\n");
    else if (sheet->format == SHEET_CSV)
        print_fields(sheet, print_csv_title, ",", "\n");
    else
        putchar('[');
    for (size_t i = 0; i < sheet->field_count; i++)
        sheet->fields[i].json_name = quote_for_json(sheet->fields[i].name);
}

void sheet_print_row(struct sheet *sheet)
{
    if (sheet->format == SHEET_TABLE) {
        print_fields(sheet, print_table_cell, "", "\n");
    } else if (sheet->format == SHEET_CSV) {
        print_fields(sheet, print_csv_cell, ",", "\n");
    } else {
        fputs(sheet->rows > 0 ? ",\n{" : "\n{", stdout);
        print_fields(sheet, print_json_cell, ", ", "}");
    }
    sheet->rows++;
}

void sheet_end(struct sheet *sheet)
{
    if (sheet->format == SHEET_JSON)
        fputs("\n]\n", stdout);
    for (size_t i = 0; i < sheet->field_count; i++)
        free(sheet->fields[i].json_name);
}
