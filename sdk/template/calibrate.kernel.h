/* The part of myplugin.calibrate that runs on the device, be that a CPU or a GPU. */
#include "myplugin.h"

#include <hetreco/math.h>

/* The module's parameters and ports. It is also the argument of its kernel. */
struct calibrate {
    float pedestal, gain;
    struct {
        myplugin_digis digis;
    } in;
    struct {
        myplugin_hits_out hits;
    } out;
};

/* The rows of many events lie side by side, so one loop serves them all. */
HR_KERNEL(adc_to_energy, struct calibrate, m)
{
    HR_EACH_SIMD (i, hr_block_share(m->in.digis.rows.count))
        m->out.hits.energy[i] = m->gain * ((float)m->in.digis.adc[i] - m->pedestal);
}
