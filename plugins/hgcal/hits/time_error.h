/* The error of a hit's time, from its signal over noise. */
#ifndef PLUGINS_HGCAL_HITS_TIME_ERROR_H
#define PLUGINS_HGCAL_HITS_TIME_ERROR_H

#include <hetreco/math.h>

#define TIME_ERROR_FIELDS                                                                        \
    HR_PARAM(time_noise_term, "5.5", .unit = "ns", .range = "0..1e6", .help = "divided by S/N"), \
        HR_PARAM(time_const_term, "0.02", .unit = "ns", .range = "0..1e6",                       \
                 .help = "in quadrature"),                                                       \
        HR_PARAM(time_min_son, "10", .range = "1e-6..1e6",                                       \
                 .help = "least S/N for the time error"),                                        \
        HR_PARAM(time_max_son, "10000", .range = "1e-6..",                                       \
                 .help = "greatest S/N for the time error")

HR_FUNCTION float time_error_at(float signal_over_noise, float noise_term, float const_term,
                                float least, float greatest)
{
    return hr_hypot(noise_term / hr_clamp(signal_over_noise, least, greatest), const_term);
}

#endif
