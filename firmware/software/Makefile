# Builds libpqc_software.a in the current directory: make -f PATH/Makefile BUILD=cfu

BUILD = plain
CROSS = riscv64-unknown-elf-
TARGET = -march=rv32im -mabi=ilp32
PYTHON = python3

HERE := $(dir $(firstword $(MAKEFILE_LIST)))
vpath %.c $(HERE) $(HERE)../driver

OPTIMISE = -O2
CFLAGS = $(TARGET) $(OPTIMISE) -std=gnu11 -Wall -Wextra -Werror -MMD -I. -I$(HERE)../driver \
	-ffreestanding -ffunction-sections -fdata-sections $(if $(filter cfu,$(BUILD)),-DPQC_CFU)

CPU := no_core sponge sample ntt product
DRIVER := common generator pqclean
ALL := $(basename $(notdir $(wildcard $(HERE)*.c)))

ifeq ($(BUILD),offload)
MODULES := $(filter-out $(CPU),$(ALL))
else ifneq ($(filter plain cfu,$(BUILD)),)
MODULES := $(filter-out on_core,$(ALL)) $(DRIVER)
else
$(error BUILD must be plain, cfu or offload, not "$(BUILD)")
endif

.DELETE_ON_ERROR:

libpqc_software.a: $(MODULES:%=$(BUILD)/%.o) FORCE
	$(RM) $@
	$(CROSS)ar crs $@ $(filter %.o,$^)

$(BUILD)/%.o: %.c | pqc_map.h pqc_cfu.h pqc_tables.h
	@mkdir -p $(@D)
	$(CROSS)gcc $(CFLAGS) -c $< -o $@

generate = $(PYTHON) -c 'from pqc_hw.firmware.$(1) import generate; print(generate())' >$@

pqc_map.h: ; $(call generate,header)
pqc_cfu.h: ; $(call generate,intrinsics)
pqc_tables.h: ; $(call generate,tables)

# The archive may hold another build.
FORCE:

-include $(MODULES:%=$(BUILD)/%.d)
