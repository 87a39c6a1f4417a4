/* Defaults for simulated hits, as CMSSW has them for the V16 geometry. */
#ifndef PLUGINS_HGCAL_SIMULATION_CONSTANTS_H
#define PLUGINS_HGCAL_SIMULATION_CONSTANTS_H

#define V16_LAYER_WEIGHTS                                                                \
    "0, 9.205, 11.13, 11.13, 11.13, 11.13, 11.13, 11.13, 11.13, 11.13, 11.13, 11.13, "   \
    "11.13, 11.13, 11.13, 11.13, 11.13, 11.13, 13.2, 13.2, 13.2, 13.2, 13.2, 13.2, "     \
    "13.2, 13.2, 35.745, 59.665, 60.7, 60.7, 60.7, 60.7, 60.7, 60.7, 60.7, 60.7, 60.7, " \
    "71.89, 83.08, 83.255, 83.52, 83.61, 83.61, 83.61, 83.61, 83.61, 83.61, 83.61"
#define V16_EE_THICKNESS_CORRECTION "0.75, 0.76, 0.75"
#define V16_HEF_THICKNESS_CORRECTION "0.85, 0.85, 0.84"

/* These two hold for V10 too. */
#define FC_PER_MIP "2.06, 3.43, 5.15"
#define NOISE_FC "0.32041012, 0.384492144, 0.32041012"

/* The range of a factor or a divisor. */
#define POSITIVE "1e-6..1e6"

#endif
