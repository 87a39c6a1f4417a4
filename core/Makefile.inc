pkginclude_HEADERS = \
    core/include/hetreco/array.h \
    core/include/hetreco/format.h \
    core/include/hetreco/generator.h \
    core/include/hetreco/io.h \
    core/include/hetreco/job.h \
    core/include/hetreco/kernel.h \
    core/include/hetreco/mask.h \
    core/include/hetreco/math.h \
    core/include/hetreco/module.h \
    core/include/hetreco/product.h \
    core/include/hetreco/sort.h
targetincludedir = $(pkgincludedir)/target
targetinclude_HEADERS = \
    core/include/hetreco/target/cpu.h \
    core/include/hetreco/target/cuda.h \
    core/include/hetreco/target/hip.h

libraryexecdir = $(libdir)
libraryexec_PROGRAMS = lib/libhetreco.so.1
lib_libhetreco_so_1_CPPFLAGS = $(INTERNAL_CPPFLAGS) $(INIH_CFLAGS) $(ZLIB_CFLAGS)
lib_libhetreco_so_1_LDFLAGS = $(AM_LDFLAGS) -Wl,-soname,libhetreco.so.1 \
    -Wl,--version-script=core/private.map
EXTRA_lib_libhetreco_so_1_DEPENDENCIES = core/private.map
lib_libhetreco_so_1_LDADD = $(INIH_LIBS) $(ZLIB_LIBS) -ldl -lm
lib_libhetreco_so_1_SOURCES = \
    core/base/clock.h \
    core/base/diagnostics.c \
    core/base/diagnostics.h \
    core/base/file.c \
    core/base/file.h \
    core/base/path.c \
    core/base/path.h \
    core/base/region.c \
    core/base/region.h \
    core/base/shard_name.c \
    core/base/shard_name.h \
    core/base/suggest.c \
    core/base/suggest.h \
    core/base/text.c \
    core/base/text.h \
    core/batch/array.c \
    core/batch/audience.c \
    core/batch/batch.c \
    core/batch/batch.h \
    core/batch/buffer.c \
    core/batch/call.c \
    core/batch/checks.c \
    core/batch/device.c \
    core/batch/device.h \
    core/batch/format.c \
    core/batch/gather.c \
    core/batch/guard.c \
    core/batch/io.c \
    core/batch/problems.c \
    core/batch/product.c \
    core/batch/scan.c \
    core/batch/scan.kernel.h \
    core/batch/sort.c \
    core/batch/sort.kernel.h \
    core/batch/step.c \
    core/batch/sums.c \
    core/batch/trace.c \
    core/batch/trace.h \
    core/batch/unfilled.c \
    core/data/arena.c \
    core/data/arena.h \
    core/data/shape.c \
    core/data/shape.h \
    core/data/type.c \
    core/data/type.h \
    core/explain/catalogue.c \
    core/explain/catalogue.h \
    core/explain/describe.c \
    core/explain/devices.c \
    core/explain/diagram.c \
    core/explain/explain.c \
    core/explain/explain.h \
    core/explain/list.c \
    core/explain/manifest.c \
    core/explain/selftests.c \
    core/explain/shards.c \
    core/explain/table.c \
    core/explain/table.h \
    core/job/binding.c \
    core/job/config.c \
    core/job/config.h \
    core/job/file_list.c \
    core/job/files_read.c \
    core/job/format.c \
    core/job/graph.c \
    core/job/ini.c \
    core/job/interval.c \
    core/job/interval.h \
    core/job/labels.c \
    core/job/node.c \
    core/job/plan.c \
    core/job/plan.h \
    core/job/ports.c \
    core/job/provenance.c \
    core/job/providers.c \
    core/job/resolved.c \
    core/job/sandbox.c \
    core/job/section.c \
    core/job/settings.c \
    core/job/settings.h \
    core/job/setup.c \
    core/job/shard/checkpoint.c \
    core/job/shard/division.c \
    core/job/shard/recipe.c \
    core/job/shard/shard.c \
    core/job/shard/shard.h \
    core/job/staging.c \
    core/plugin/backend.h \
    core/plugin/descriptor.c \
    core/plugin/library.c \
    core/plugin/library.h \
    core/plugin/loader.c \
    core/plugin/loader.h \
    core/plugin/params.c \
    core/plugin/params.h \
    core/plugin/registry.c \
    core/private.h \
    core/run/bench.c \
    core/run/checksum.c \
    core/run/conditions.c \
    core/run/cores.c \
    core/run/crews.c \
    core/run/deliver.c \
    core/run/edition.c \
    core/run/event_range.c \
    core/run/feed.c \
    core/run/job.c \
    core/run/parts.c \
    core/run/process.c \
    core/run/retry.c \
    core/run/run.h \
    core/run/scheduler.c \
    core/run/summary.c \
    core/run/validate.c

CLEANFILES += core/private.map
core/private.map: core/private.h Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { echo 'HETRECO_PRIVATE_$(subst -,_,$(VERSION)) {' && \
	    sed -n 's/^HR_API .*\(hr_[a-z_]*\)(.*/    \1;/p' $(srcdir)/core/private.h && echo '};'; } >$@

KERNEL_FOLDERS += core
kernels_of_core = core/batch/kernels.c
EXTRA_DIST += $(kernels_of_core)

bin_PROGRAMS = bin/hetreco
bin_hetreco_CPPFLAGS = $(INTERNAL_CPPFLAGS) $(JSON_CFLAGS:-I%=-isystem %)
# Unlike a RUNPATH, an RPATH also serves the plugins and what they load, as the bundle needs.
bin_hetreco_LDFLAGS = -Wl,--disable-new-dtags -Wl,-rpath,'$$ORIGIN/../lib' \
    -Wl,-rpath,'$$ORIGIN/$(shell realpath -ms --relative-to="$(bindir)" "$(libdir)")'
bin_hetreco_LDADD = $(LDADD) $(JSON_LIBS) -ldl
bin_hetreco_SOURCES = \
    core/base/file.c \
    core/base/shard_name.c \
    core/cli/bench.c \
    core/cli/check.c \
    core/cli/cli.h \
    core/cli/command.c \
    core/cli/console.c \
    core/cli/crash.c \
    core/cli/describe.c \
    core/cli/devices.c \
    core/cli/graph.c \
    core/cli/install.c \
    core/cli/job_command.c \
    core/cli/json_text.c \
    core/cli/json_text.h \
    core/cli/launcher.c \
    core/cli/list.c \
    core/cli/main.c \
    core/cli/new_plugin.c \
    core/cli/option_value.c \
    core/cli/python.c \
    core/cli/report.c \
    core/cli/run.c \
    core/cli/selftest.c \
    core/cli/side_file.c \
    core/cli/summary.c \
    core/cli/validate.c

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = core/cli/completion/hetreco
