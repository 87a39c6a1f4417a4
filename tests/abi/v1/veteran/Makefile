NAME = veteran
HETRECO = hetreco
include $(shell $(HETRECO) --sdk)/plugin.mk
