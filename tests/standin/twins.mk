# Twins of the GPU images, as $(TWIN_ROOT)/NAME/. It follows images.mk, in hetreco's build or, for
# the tests, after the Makefile of a plugin outside the tree.

TWIN_FLAGS = -O1 -w -ffp-contract=off -fPIC -shared -Wl,-z,defs -o $@ $^ -lm

$(TWIN_ROOT)/%/nvcc.ptx: $(KERNEL_SOURCE)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(CUDA_COMPILE) -ptx -lineinfo -arch=$(CUDA_PTX_ARCHITECTURE) \
	    $(IMAGE_FLAGS)

$(TWIN_ROOT)/%/ptx.c: $(TWIN_ROOT)/%/nvcc.ptx $(wildcard $(STANDIN_SOURCE)/ptx*)
	$(AM_V_GEN)$(PYTHON) -B $(STANDIN_SOURCE)/ptx_twin.py $< $@

$(TWIN_ROOT)/%/ptx.so: $(TWIN_ROOT)/%/ptx.c $(STANDIN_BUILD)/cuda/libcuda.so.1
	$(AM_V_GEN)$(CC) -I$(STANDIN_SOURCE) $(TWIN_FLAGS)

# Here the stem is NAME/ARCHITECTURE.
$(TWIN_ROOT)/%.amd.ll: $$(kernels_of_$$(*D)) $(RULE_FILES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(HIP_COMPILE) -S -emit-llvm -gline-tables-only \
	    --offload-arch=$(*F) $(HIP_IMAGE_FLAGS)

$(TWIN_ROOT)/%.host.ll: $(TWIN_ROOT)/%.amd.ll $(STANDIN_SOURCE)/amd_twin.py
	$(AM_V_GEN)$(PYTHON) -B $(STANDIN_SOURCE)/amd_twin.py $< $@

$(TWIN_ROOT)/%.so: $(TWIN_ROOT)/%.host.ll $(STANDIN_BUILD)/hip/libamdhip64.so.7
	$(AM_V_GEN)$(HIP_CLANG) $(TWIN_FLAGS)

-include $(wildcard $(TWIN_ROOT)/*/*.d)
