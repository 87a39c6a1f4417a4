/* The products of this plugin. `make install` installs this header, for other plugins. */
#ifndef HETRECO_PLUGINS_MYPLUGIN_H
#define HETRECO_PLUGINS_MYPLUGIN_H

#include <hetreco/product.h>

enum { MYPLUGIN_MAX_ADC = 4095 };

/* A column is X(element, name, shape, unit, help). The shape is empty, or [N] for an array. */
#define MYPLUGIN_DIGIS(X)                \
    X(uint32_t, channel, , "", "from 0") \
    X(uint16_t, adc, , "count", "with the pedestal")
HR_PRODUCT(myplugin_digis, "myplugin.digis", MYPLUGIN_DIGIS);

#define MYPLUGIN_HITS(X)                 \
    X(uint32_t, channel, , "", "from 0") \
    X(float, energy, , "MeV", "negative below the pedestal")
HR_PRODUCT(myplugin_hits, "myplugin.hits", MYPLUGIN_HITS);

#endif
