/* pixel.charge_cut: drops the clusters with too little charge, and renumbers the others. */
#include "../modules.h"
#include "charge_cut_cpu.kernel.h"

#define HR_SELF struct charge_cut
static const hr_field fields[] = {
    TOPOLOGY_FIELD,
    HR_PARAM(threshold_layer1, "", .range = "0..", .unit = "electrons",
             .help = "default: 2000; 4000 in Phase-2"),
    HR_PARAM(threshold_other_layers, "4000", .range = "0..", .unit = "electrons",
             .help = "outside barrel layer 1"),
    HR_PARAM(threshold_inclusive, "false", .help = "keep a charge that equals the threshold"),
    HR_PARAM(max_clusters_per_module, "", .help = "default: 1024; 2048 for hion. 0: no limit"),
    HR_INPUT(digis, pixel_digis, "pixel_digis_clustered"),
    HR_INPUT(clusters, pixel_module_clusters, "pixel_clusters_uncut"),
    HR_OUTPUT(digis, pixel_digis, "pixel_digis", .rows_of = "in.digis",
              .shares = "row, col, adc, raw_id, packed"),
    HR_OUTPUT(clusters, pixel_module_clusters, "pixel_clusters", .rows_of = "in.clusters",
              .shares = "module_id, first_digi"),
    HR_PROBLEM(inconsistent, "the modules and clusters do not fit the digis or the topology",
               .rejects = true),
    HR_PROBLEM(too_many_clusters, "a cluster was lost to max_clusters_per_module"),
};

static void setup(hr_setup *setup, void *self)
{
    struct charge_cut *m = self;
    m->extent = extent_of(m->topology);
    hr_default(setup, "threshold_layer1", m->topology == TOPOLOGY_PHASE2 ? "4000" : "2000");
    hr_default(setup, "max_clusters_per_module", m->topology == TOPOLOGY_HION ? "2048" : "1024");
}

static void run(hr_batch *batch, void *self)
{
    struct charge_cut *m = self;
    const size_t digis = m->in.digis.rows.count, rows = m->in.clusters.rows.count;
    const size_t modules = (size_t)m->in.digis.rows.events * m->extent.modules;
    m->first_slot = hr_scratch(batch, rows + 1, sizeof *m->first_slot);
    HR_ZEROS(batch, m->row_of, modules);
    HR_ZEROS(batch, m->slots_of, modules);
    cut_count_slots(batch, rows, m);
    const size_t slots = hr_scan_total(batch, m->first_slot, rows);
    cut_place_slots(batch, rows, m);

    HR_ZEROS(batch, m->charge, slots);
    m->new_id = hr_scratch(batch, slots, sizeof *m->new_id);
    cut_sum_charges(batch, digis, m);
    cut_modules(batch, rows, m);
    cut_digis(batch, digis, m);
}

static void run_cpu(hr_batch *batch, void *self)
{
    struct charge_cut *m = self;
    m->charge = hr_scratch(batch, MOST_CLUSTERS_BY_RUN, sizeof *m->charge);
    m->new_id = hr_scratch(batch, MOST_CLUSTERS_BY_RUN, sizeof *m->new_id);
    const struct cut_by_runs by_runs = {
        .cut = *m,
        .seen_in = hr_scratch_filled(batch, m->extent.modules, sizeof(uint32_t), 0),
        .gave_up = hr_scratch(batch, 1, sizeof(bool)),
    };
    bool gave_up;
    cut_runs(batch, 1, &by_runs);
    hr_fetch(batch, &gave_up, by_runs.gave_up, sizeof gave_up);
    if (gave_up)
        run(batch, self);
}

const hr_module pixel_charge_cut_module = {
    .size = sizeof(hr_module),
    .name = "charge_cut",
    .help = "Drops the clusters whose charge is below a threshold",
    .fields = HR_FIELDS(fields),
    .setup = setup,
    .run = run,
    .run_cpu = run_cpu,
};
