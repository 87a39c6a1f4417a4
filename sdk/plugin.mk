# Builds a hetreco plugin from the files of the current folder, into build/. A Makefile is:
#
#     NAME = myplugin
#     HETRECO = hetreco
#     include $(shell $(HETRECO) --sdk)/plugin.mk
#
# The targets are all, check, install, uninstall and clean. plugins.md in the manual has more.

ifeq ($(strip $(NAME)),)
$(error set NAME, the name of the plugin, before including plugin.mk)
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
RULE_FILES = $(firstword $(MAKEFILE_LIST)) $(sdk)/toolchain.mk

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all check install uninstall clean always

# No plugin has a dot in its name, so this cannot be one's folder.
work = build/work.d
kernels_of_$(NAME) = $(work)/kernels.c
include $(sdk)/images.mk

objects = $(PLUGIN_SOURCES:%.c=$(work)/%.o)
images := $(if $(PLUGIN_KERNELS),$(IMAGE_FILES))
jobs = $(wildcard selftest/*.*) $(notdir $(wildcard chains/*.ini))
folder_files = $(images) $(jobs)
test_programs = $(patsubst %.c,$(work)/%,$(PLUGIN_TESTS))
compile = $(CC) $(IMAGE_CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $(EXACT_ARITHMETIC) -MD -MP
libraries = $(sdk)/../../libhetreco.so.1 $(LDLIBS) -lm

# What the folder NAME/ under $(1) may hold. A stale image would give other results.
folder_patterns = *.so *.fatbin *.bundle *.ini selftest/*.*
any_folder_file = $(foreach pattern,$(folder_patterns),$(1)/$(NAME)/$(pattern))
built_files = $(folder_files:%=build/$(NAME)/%)

# $(1) is the variable that names a GPU compiler, and $(2) the architectures that it is needed for.
note_if_missing = $(if $(and $(images),$(2),$(if $($(1)),,yes)), \
    @echo "$(1) is empty or was not found: $(NAME) will not run on $(2)")

all: build/$(NAME).so $(built_files)
	@rm -f $(filter-out $(built_files),$(wildcard $(call any_folder_file,build)))
	$(call note_if_missing,NVCC,$(CUDA_ARCHITECTURES))
	$(call note_if_missing,HIP_CLANG,$(HIP_ARCHITECTURES))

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

build/$(NAME)/selftest/%: selftest/%
	@$(MKDIR_P) $(@D) && cp -f $< $@

build/$(NAME)/%.ini: chains/%.ini
	@$(MKDIR_P) $(@D) && cp -f $< $@

$(work)/tests/%: tests/%.c $(RULE_FILES)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(compile) $(LDFLAGS) -o $@ $< \
	    -Wl,--disable-new-dtags -Xlinker -rpath -Xlinker $(sdk)/../.. $(libraries)

check: all $(test_programs)
	@HETRECO=$(HETRECO) sh $(sdk)/run-tests $(NAME) $(test_programs)

prefix ?= $(PREFIX)
own_prefix = $(if $(prefix),"$(patsubst ~/%,$(HOME)/%,$(prefix))")
plugin_folder = "$(DESTDIR)"$(if $(prefix),$(own_prefix)/lib/hetreco,$(sdk)/..)
include_folder = "$(DESTDIR)"$(if $(prefix),$(own_prefix)/include,$(sdk)/$(includes_from_sdk))
header_folder = $(include_folder)/hetreco/plugins

remove_installed = rm -f $(plugin_folder)/$(NAME).so $(call any_folder_file,$(plugin_folder)) \
    $(foreach header,$(notdir $(PLUGIN_HEADERS)),$(header_folder)/$(header))

install: all
	@$(remove_installed)
	@for file in $(folder_files:%=$(NAME)/%) $(NAME).so; do \
	    case $$file in *.so) mode=755 ;; *) mode=644 ;; esac; \
	    install -D -m $$mode build/$$file $(plugin_folder)/$$file || exit; \
	done
	$(if $(PLUGIN_HEADERS),@install -D -m 644 -t $(header_folder) $(PLUGIN_HEADERS))
	@echo Installed $(NAME) in "$$(realpath $(plugin_folder))"

uninstall:
	@$(remove_installed)
	@rmdir $(plugin_folder)/$(NAME)/selftest $(plugin_folder)/$(NAME) 2>/dev/null || true

clean:
	rm -rf build

-include $(objects:.o=.d) $(images:%=build/$(NAME)/%.d) $(wildcard $(work)/tests/*.d)
