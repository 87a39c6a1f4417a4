/* monitor.charge: the size and charge of each pixel cluster, and their histograms over the job.
 * A plugin outside hetreco's tree, on the products and conditions of the installed pixel plugin. */
#include "charge.kernel.h"

#define HR_SELF struct charge
static const hr_field fields[] = {
    HR_PARAM(charge.bins, "100", .range = "1..10000", .help = "the last takes all that is beyond"),
    HR_PARAM(charge.high, "200000", .range = "1..", .unit = "electrons", .help = "from 0"),
    HR_PARAM(size.bins, "30", .range = "1..10000", .help = "one for each size, from 1 pixel"),
    HR_CONDITIONS(gains, pixel_gains),
    HR_CONDITIONS(gain_scale, pixel_gain_scale),
    HR_INPUT(digis, pixel_digis, "pixel_digis"),
    HR_INPUT(modules, pixel_module_clusters, "pixel_clusters"),
    HR_OUTPUT(clusters, monitor_clusters, "monitor_clusters"),
    HR_SUMS(charge, "monitor_charge", .help = "clusters that are not cut off, by their charge"),
    HR_SUMS(size, "monitor_size", .help = "clusters that are not cut off, by their size"),
    HR_SUMS(occupancy, "monitor_occupancy", .help = "all clusters"),
    HR_PROBLEM(unknown_module, "a module is not in the Phase-1 detector, and was left out"),
    HR_PROBLEM(stray_digi, "a digi belongs to no cluster of a known module"),
};

static void setup(hr_setup *setup, void *self)
{
    struct charge *m = self;
    const hr_axis layers = {LAYERS, 0, LAYERS}, modules = {PIXEL_MODULES, 0, PIXEL_MODULES};
    m->size.low = 1;
    m->size.high = 1 + (float)m->size.bins;
    hr_add_axis(setup, "out.charge", "layer", layers);
    hr_add_axis(setup, "out.charge", "charge [electrons]", m->charge);
    hr_add_axis(setup, "out.size", "layer", layers);
    hr_add_axis(setup, "out.size", "size [pixels]", m->size);
    hr_add_axis(setup, "out.occupancy", "module", modules);
}

static void run(hr_batch *batch, void *self)
{
    struct charge *m = self;
    const hr_rows modules = m->in.modules.rows;
    const size_t places = (size_t)modules.events * PIXEL_MODULES;
    HR_SCRATCH(batch, m->first_cluster, modules.count + 1);
    HR_ZEROS(batch, m->row_of, places);
    count_clusters(batch, modules.count, m);
    hr_size_output(batch, &m->out.clusters.rows, modules, m->first_cluster);
    start_clusters(batch, modules.count, m);
    add_digis(batch, m->in.digis.rows.count, m);
    fill_histograms(batch, m->out.clusters.rows.count, m);
}

static const hr_module charge_module = {
    .size = sizeof(hr_module),
    .name = "charge",
    .help = "Sizes and charges of pixel clusters, with histograms by layer",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
};

static const hr_module *const modules[] = {&charge_module};
static const hr_owned_type types[] = {{.type = &monitor_clusters_type}};

const hr_plugin hetreco_plugin = {
    .abi_version = HR_ABI_VERSION,
    .size = sizeof(hr_plugin),
    .name = "monitor",
    .version = "1",
    .help = "A pixel cluster-charge monitor",
    .types = HR_OWNED_TYPES(types),
    .modules = HR_MODULES(modules),
};
