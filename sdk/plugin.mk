# Builds a hetreco plugin from the files of the current folder, into build/. A Makefile is:
#
#     NAME = myplugin
#     HETRECO = hetreco
#     include $(shell $(HETRECO) --sdk)/plugin.mk
#
# The targets are all, check, install, uninstall and clean. plugins.md in the manual has more.

# Files are removed by this name, so it must be just that.
override NAME := $(strip $(NAME))
ifneq ($(shell echo '$(NAME)' | grep -cE '^[A-Za-z][A-Za-z0-9_]*$$'),1)
$(error before including plugin.mk, set NAME to the plugin's: letters, digits and _)
endif
HETRECO ?= hetreco

# Spaces in it are escaped, which suits both make and the shell.
sdk := $(shell $(HETRECO) --sdk)
include $(sdk)/toolchain.mk

PLUGIN_SOURCES ?= $(wildcard *.c)
PLUGIN_KERNELS ?= $(wildcard *.kernel.h)
PLUGIN_HEADERS ?= $(wildcard $(NAME).h)
PLUGIN_TESTS ?= $(wildcard tests/*.c tests/*.sh)
CFLAGS ?= -O2 -g

find_program = $(firstword $(foreach program,$(1),$(shell command -v $(program))))
NVCC ?= $(call find_program,$(configured_nvcc) nvcc $(CUDA_HOME)/bin/nvcc /usr/local/cuda/bin/nvcc)
HIP_CLANG ?= $(call find_program,$(configured_hip_clang) amdclang /opt/rocm/llvm/bin/amdclang)

# What images.mk asks for, under Automake's names.
IMAGE_CPPFLAGS = -I$(sdk)/$(includes_from_sdk) $(CPPFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Werror=implicit-function-declaration \
    -Werror=incompatible-pointer-types -fPIC -fvisibility=hidden
AM_V_CC = $(if $(filter 1,$(V)),,@echo "  CC      " $@;)
AM_V_GEN = $(if $(filter 1,$(V)),,@echo "  GEN     " $@;)
MKDIR_P = mkdir -p
NO_UNDEFINED = -Wl,-z,defs

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all check install uninstall clean always

# No plugin has a dot in its name, so this cannot be one's folder.
work = build/work.d
RULE_FILES = $(work)/rules
kernels_of_$(NAME) = $(work)/kernels.c
include $(sdk)/images.mk

objects = $(PLUGIN_SOURCES:%.c=$(work)/%.o)
images := $(if $(PLUGIN_KERNELS),$(IMAGE_FILES))
test_programs = $(patsubst %.c,$(work)/%,$(PLUGIN_TESTS))
compile = $(CC) $(IMAGE_CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $(EXACT_ARITHMETIC) -MD -MP
libraries = $(sdk)/../../libhetreco.so.1 $(LDLIBS) -lm

# $(1) is the variable that names a GPU compiler, and $(2) the architectures that it is needed for.
note_if_missing = $(if $(and $(images),$(2),$(if $($(1)),,yes)), \
    @echo "$(1) is empty or was not found: $(NAME) will not run on $(2)")

# All but the images is made anew, and an image that is no longer built would give other results.
all: build/$(NAME).so $(images:%=build/$(NAME)/%)
	@$(MKDIR_P) build/$(NAME)
	@find build/$(NAME) -mindepth 1 -maxdepth 1 $(images:%=! -name '%*') -exec rm -rf {} +
	$(if $(wildcard selftest),@cp -RL --no-preserve=mode selftest build/$(NAME)/)
	$(if $(wildcard chains),@cp -RL --no-preserve=mode chains/. build/$(NAME)/)
	$(call note_if_missing,NVCC,$(CUDA_ARCHITECTURES))
	$(call note_if_missing,HIP_CLANG,$(HIP_ARCHITECTURES))

# Pattern rules cannot name a file with a space in its path, so they name this one.
$(RULE_FILES): $(firstword $(MAKEFILE_LIST)) $(sdk)/toolchain.mk
	@$(MKDIR_P) $(@D) && touch $@

# These two files change only when their text does, and so notice a source that is gone.
update = @$(MKDIR_P) $(@D) && printf $(1) >$@.new && { cmp -s $@.new $@ || cp $@.new $@; }

$(work)/kernels.c: always
	$(call update,'#include "../../%s"\n' $(sort $(PLUGIN_KERNELS)))

$(work)/objects: always
	$(call update,'%s\n' $(sort $(objects)))

$(work)/%.o: %.c $(RULE_FILES)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(compile) -c -o $@ $<

build/$(NAME).so: $(objects) $(work)/objects
	$(AM_V_CC)$(CC) $(CFLAGS) -shared $(NO_UNDEFINED) $(LDFLAGS) -o $@ $(objects) $(libraries)

$(work)/tests/%: tests/%.c $(RULE_FILES)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(compile) $(LDFLAGS) -o $@ $< \
	    -Wl,--disable-new-dtags -Xlinker -rpath -Xlinker $(sdk)/../.. $(libraries)

check: all $(test_programs)
	@HETRECO=$(HETRECO) sh $(sdk)/run-tests $(NAME) $(test_programs)

# Other tools, such as conda-build and perf, leave a PREFIX of their own in the environment.
prefix ?= $(if $(filter environment,$(origin PREFIX)),,$(PREFIX))
own_prefix = $(if $(prefix),"$(patsubst ~/%,$(HOME)/%,$(prefix))")
plugin_folder = "$(DESTDIR)"$(if $(prefix),$(own_prefix)/lib/hetreco,$(sdk)/..)
include_folder = "$(DESTDIR)"$(if $(prefix),$(own_prefix)/include,$(sdk)/$(includes_from_sdk))
header_folder = $(include_folder)/hetreco/plugins

define remove_installed
@if $(if $(filter $(NAME),$(own_folders)),true,false) && [ $(plugin_folder) -ef $(sdk)/.. ]; then \
    echo "$(NAME) is a part of hetreco itself; give another NAME, or prefix=DIR" >&2; exit 1; \
fi
@rm -rf $(plugin_folder)/$(NAME).so $(plugin_folder)/$(NAME) \
    $(foreach header,$(notdir $(PLUGIN_HEADERS)),$(header_folder)/$(header))
endef

install: all
	$(remove_installed)
	@install -d $(plugin_folder) && cp -R build/$(NAME) $(plugin_folder)/
	@cd $(plugin_folder)/$(NAME) && rm -f $(images:=.d) && chmod -R a+rX .
	@install -m 755 build/$(NAME).so $(plugin_folder)/
	$(if $(PLUGIN_HEADERS),@install -D -m 644 -t $(header_folder) $(PLUGIN_HEADERS))
	@echo Installed $(NAME) in "$$(realpath $(plugin_folder))"

uninstall:
	$(remove_installed)

clean:
	rm -rf build

-include $(objects:.o=.d) $(images:%=build/$(NAME)/%.d) $(wildcard $(work)/tests/*.d)
