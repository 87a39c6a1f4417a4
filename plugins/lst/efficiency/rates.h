/* The sums that lst.efficiency fills and lst.report prints. Their last axis is the count. */
#ifndef PLUGINS_LST_RATES_H
#define PLUGINS_LST_RATES_H

#define COUNT_AXIS "count"
#define PT_AXIS "log10(pT/GeV)"
#define ETA_AXIS "eta"

#define LN_10 2.302585092994045684

#endif
