#include "calibration_writer.h"

#include <string.h>

/* As a JSON string, with a pattern that matches nothing else. */
static void write_key(FILE *out, const char *text)
{
    fputc('"', out);
    for (; *text; text++) {
        if (strchr("*?[\\", *text))
            fputs("\\\\", out);
        if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ')
            fprintf(out, "\\u%04x", (unsigned)*text);
        else
            fputc(*text, out);
    }
    fputc('"', out);
}

static void write_constant(FILE *out, const char *name, double value, size_t channels)
{
    fprintf(out, ",\n    \"%s\": [", name);
    for (size_t c = 0; c < channels; c++)
        fprintf(out, c > 0 ? ", %.7g" : "%.7g", value);
    fputc(']', out);
}

/* What a pedestal run cannot tell gets a value that changes nothing. */
static void write_entry(FILE *out, const struct measured_channel *channels, size_t count,
                        float mip_scale)
{
    static const char *const names[MEASURED] = {"ADC_ped", "Noise", "CM_ped", "CM_slope", "Valid"};
    static const char *const zeros[] = {"BXm1_slope", "TOT_ped", "TOT_lin", "TOT_P0", "TOT_P2"};
    for (size_t i = 0; i < MEASURED; i++) {
        fprintf(out, "%s\n    \"%s\": [", i > 0 ? "," : "", names[i]);
        for (size_t c = 0; c < count; c++)
            fprintf(out, c > 0 ? ", %.7g" : "%.7g", channels[c].values[i]);
        fputc(']', out);
    }
    write_constant(out, "MIPS_scale", mip_scale, count);
    write_constant(out, "TOTtoADC", 1, count);
    write_constant(out, "TOT_P1", 1, count);
    for (size_t i = 0; i < HR_COUNT(zeros); i++)
        write_constant(out, zeros[i], 0, count);
}

void hgcal_print_calibration(FILE *out, const void *detector)
{
    const struct measured_detector *d = detector;
    const struct measured_channel *channels = d->channels;
    for (size_t module = 0; module < d->module_count; module++) {
        fputs(module > 0 ? ",\n  " : "{\n  ", out);
        write_key(out, d->typecodes[module]);
        fputs(": {", out);
        write_entry(out, channels, d->channel_counts[module], d->mip_scale);
        fputs("\n  }", out);
        channels += d->channel_counts[module];
    }
    fputs("\n}\n", out);
}
