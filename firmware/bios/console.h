/* What the commands share. A command that fails prints a line that starts with "error:". */
#pragma once

#include <bios/command.h>
#include <macros.h>
#include <pqc_litex.h>
#include <stdio.h>

#define REPORTED (-1) /* an error that has been printed already */
#define HEX_DIGITS "0123456789abcdefABCDEF"

/* `run` takes the arguments, of which there are at most `most`, and returns an error code. */
#define COMMAND(name, run, most, help)                          \
    static void name##_handler(int count, char **arguments) {   \
        dispatch(#name, run, most, count, arguments);           \
    }                                                           \
    define_command(name, name##_handler, help, SYSTEM_CMDS)

/* They can be joined by |. */
typedef enum { KEM = 1, DSA = 2, SLH_DSA = 4, FALCON = 8, HASH = 16 } family;

/* `output_size` is that of a ciphertext, a signature or a digest. */
typedef struct {
    const char *name;
    pqc_algorithm id;
    family family;
    size_t public_size, private_size, output_size;
} algorithm;

extern pqc_device device;
extern const algorithm algorithms[]; /* ends with one that has no name */

void dispatch(const char *name, int (*run)(int, char **), int most, int count, char **arguments);
int fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The algorithm of `families` that `name` stands for; the core's first if `name` is NULL. */
int choose(unsigned families, const char *name, const algorithm **chosen);
/* `*size` is the room in `bytes`, and then their number. */
int parse_hex(const char *text, uint8_t *bytes, size_t *size);
void print_hex(const char *label, const uint8_t *bytes, size_t size);
