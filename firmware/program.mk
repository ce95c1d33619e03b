# Links SOURCES into program.bin, for the start of main_ram of the SoC built in BUILD_DIR.

FIRMWARE := $(dir $(firstword $(MAKEFILE_LIST)))

include $(BUILD_DIR)/software/include/generated/variables.mak
include $(SOC_DIRECTORY)/software/common.mak

SCRIPT = $(SOC_DIRECTORY)/software/demo/linker.ld

CFLAGS += -I$(FIRMWARE)driver -I$(FIRMWARE)device -I$(FIRMWARE)software
CFLAGS += $(OPTIONS)

# libpqc_device calls the driver. With no core, the ROM's software library stands in for that.
DRIVER = $(if $(LIBPQC_DIRECTORY),-lpqc,$(if $(LIBPQC_SOFTWARE_DIRECTORY),-lpqc_software))

program.bin: program.elf
	$(OBJCOPY) -O binary $< $@

program.elf: $(CPU_DIRECTORY)/crt0.S $(FIRMWARE)start.c $(SOURCES)
	$(CC) -c $(CFLAGS) -include $(FIRMWARE)align_bss.h $< -o crt0.o
	$(CC) $(LDFLAGS) -T $(SCRIPT) -N -o $@ \
		crt0.o $(filter-out $< %.a,$^) -Wl,--wrap=main,--gc-sections \
		$(PACKAGES:%=-L$(BUILD_DIR)/software/%) \
		-Wl,--start-group $(if $(LIBPQC_DEVICE_DIRECTORY),-lpqc_device) $(filter %.a,$^) \
		$(DRIVER) -lbase -lc -lcompiler_rt -Wl,--end-group
