LIBRARY = libpqc
SOURCE_DIRECTORY = $(LIBPQC_DIRECTORY)
# The first three lie together, so that a call does not evict itself from the instruction cache.
OBJECTS = schemes.o litex.o job.o offload.o program.o hash.o cpu_walk.o device.o pqclean.o
OBJECTS += common.o generator.o slh_dsa.o falcon.o

include $(dir $(firstword $(MAKEFILE_LIST)))../library.mk

CFLAGS += -O2
