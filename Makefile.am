# The build tree is laid out like an install, in bin/, include/ and lib/, so what it builds runs in
# place and both can be moved. Shared objects are declared as programs: libtool would hide them.

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
    -Wmissing-prototypes -Wformat=2 -Wvla
if WERROR
WARNINGS += -Werror
NVCCFLAGS = --Werror all-warnings
HIPFLAGS = -Werror
endif

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/core/include
AM_CFLAGS = -std=c11 $(WARNINGS) -pthread -fPIC -fvisibility=hidden $(EXACT_ARITHMETIC)
AM_LDFLAGS = -shared $(NO_UNDEFINED)
LDADD = $(LIBHETRECO)

# Empty this for a sanitizer whose run-time library is linked into the program alone.
NO_UNDEFINED = -Wl,-z,defs
INTERNAL_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/core
IMAGE_CPPFLAGS = -I$(srcdir)/core/include
RULE_FILES = Makefile
LIBHETRECO = lib/libhetreco.so.1
COPY = $(AM_V_at)$(MKDIR_P) $(@D) && cp -f $< $@

pluginexecdir = $(pkglibdir)
pluginexec_PROGRAMS =
pluginincludedir = $(pkgincludedir)/plugins
plugininclude_HEADERS =
# The plugins that have kernels, each with a line `kernels_of_NAME = FILE`.
KERNEL_FOLDERS =
# Job files under plugins/, which go to the same place under lib/hetreco/.
PLUGIN_JOBS =
CLEANFILES =

EXTRA_DIST = quickstart build-aux/install-packages build-aux/make-bundle \
    build-aux/unpack-foreign-packages $(srcdir)/bench/*.py

include core/Makefile.inc
include backends/cpu/Makefile.inc
include backends/gpu/Makefile.inc
include backends/cuda/Makefile.inc
include backends/hip/Makefile.inc
include plugins/ecal/Makefile.inc
include plugins/hdf5/Makefile.inc
include plugins/hgcal/Makefile.inc
include plugins/lst/Makefile.inc
include plugins/pixel/Makefile.inc
include plugins/select/Makefile.inc
include tools/Makefile.inc
include sdk/images.mk
include sdk/Makefile.inc
include python/Makefile.inc
include build-aux/folders.inc
include docs/Makefile.inc
include tests/Makefile.inc
include tests/standin/Makefile.inc
include tests/trust/Makefile.inc

clean-local: clean-standin clean-venv

BUNDLE = $(PACKAGE)-$(VERSION)-$(shell uname -m)
CLEANFILES += $(BUNDLE).tar.gz

.PHONY: bench
bench: all
	$(AM_V_at)$(PYTHON) -B $(srcdir)/bench/chains.py .

.PHONY: bundle
bundle: all
	$(AM_V_GEN)MAKE='$(MAKE)' $(srcdir)/build-aux/make-bundle $(BUNDLE)
