#ifndef PLUGINS_ECAL_MODULES_H
#define PLUGINS_ECAL_MODULES_H

#include <hetreco/module.h>

extern const hr_module ecal_generator_module, ecal_weights_module;

#endif
