# What a plugin outside this tree is built with. The build tree has it too, as an install does.

sdk_sources = \
    sdk/images.mk \
    sdk/plugin.mk \
    sdk/run-tests \
    sdk/template/.gitignore \
    sdk/template/Makefile \
    sdk/template/calibrate.c \
    sdk/template/calibrate.kernel.h \
    sdk/template/example.ini \
    sdk/template/generator.c \
    sdk/template/myplugin.h \
    sdk/template/plugin.c \
    sdk/template/selftest/calibrate.ini \
    sdk/template/tests/calibrate.c
SDK_FILES = $(sdk_sources) sdk/toolchain.mk
EXTRA_DIST += $(sdk_sources) sdk/hetreco.pc.in sdk/toolchain.mk.in

$(sdk_sources:%=lib/hetreco/%): lib/hetreco/%: $(srcdir)/%
	$(COPY)

built_core_headers = $(patsubst core/%,%,$(pkginclude_HEADERS) $(targetinclude_HEADERS))
built_plugin_headers = $(addprefix include/hetreco/plugins/,$(notdir $(plugininclude_HEADERS)))
built_headers = $(built_core_headers) $(built_plugin_headers)
CLEANFILES += $(built_headers)

$(built_core_headers): %: $(srcdir)/core/%
	$(COPY)

$(built_plugin_headers): include/hetreco/plugins/%.h: $(srcdir)/plugins/$$*/$$*.h
	$(COPY)

OWN_FOLDERS = core python sdk $(basename $(notdir $(pluginexec_PROGRAMS)))

# All paths in these are relative, so that an install can be moved. $(1) leads from libdir to the
# headers.
fill_in = sed -e "s|[@]INCLUDES_FROM_LIBDIR@|$(1)|" -e "s|[@]INCLUDES_FROM_SDK@|../../$(1)|" \
    $(foreach name,VERSION OWN_FOLDERS NVCC HIP_CLANG CUDA_ARCHITECTURES HIP_ARCHITECTURES, \
        -e 's|[@]$(name)@|$($(name))|')
installed_includes = $$(realpath -ms --relative-to="$(libdir)" "$(includedir)")

lib/hetreco/sdk/toolchain.mk: sdk/toolchain.mk.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(call fill_in,../include) $< >$@

.PHONY: install-sdk
install-sdk:
	$(MKDIR_P) "$(DESTDIR)$(pkglibdir)/sdk" "$(DESTDIR)$(libdir)/pkgconfig"
	$(call fill_in,$(installed_includes)) $(srcdir)/sdk/toolchain.mk.in | \
	    $(INSTALL_DATA) /dev/stdin "$(DESTDIR)$(pkglibdir)/sdk/toolchain.mk"
	$(call fill_in,$(installed_includes)) $(srcdir)/sdk/hetreco.pc.in | \
	    $(INSTALL_DATA) /dev/stdin "$(DESTDIR)$(libdir)/pkgconfig/hetreco.pc"
