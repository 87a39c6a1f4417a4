#include "cli/cli.h"

static const char usage[] =
    "Usage: hetreco devices [--copy-rates]\n"
    "Lists the devices of each installed backend, and says why any cannot be used.\n\n"
    "  --copy-rates  also measure how fast each GPU copies\n"
    "  --help        show this text\n";

enum { OPTION_COPY_RATES = FIRST_OWN_OPTION };

static bool take_option(void *context, int option, const char *value)
{
    (void)option, (void)value;
    bool *measure_copies = context;
    *measure_copies = true;
    return true;
}

static void show(void *context, const hr_device *device)
{
    (void)context;
    char number[16] = "-";
    if (device->number >= 0)
        snprintf(number, sizeof number, "%d", device->number);
    printf("%-8s %-7s %-7s %s\n", device->backend, number, device->is_usable ? "yes" : "no",
           device->description);
    if (device->copy_rate > 0)
        printf("%-24s GB/s: %.1f up, %.1f down, %.1f within\n", "", device->upload_rate / 1e9,
               device->download_rate / 1e9, device->copy_rate / 1e9);
}

static int list(void *context, const hr_job_options *options, char **operands)
{
    (void)operands;
    const bool *measure_copies = context;
    printf("%-8s %-7s %-7s %s\n", "backend", "device", "usable", "description");
    return exit_status(hr_list_devices(options, *measure_copies, show));
}

int command_devices(int argc, char **argv)
{
    static const struct option options[] = {
        HELP_OPTION,
        {"copy-rates", no_argument, NULL, OPTION_COPY_RATES},
        {0},
    };
    bool measure_copies = false;
    const struct command command = {
        .name = "devices",
        .usage = usage,
        .options = options,
        .take_option = take_option,
        .execute = list,
        .operands = "no job file",
        .context = &measure_copies,
    };
    return command_main(&command, argc, argv);
}
