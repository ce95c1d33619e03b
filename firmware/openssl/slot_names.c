#include "slot_names.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool slot_of_uri(const char *uri, unsigned *slot) {
    size_t skipped = strlen(SLOT_URI_PREFIX);
    if (strncasecmp(uri, SLOT_URI_PREFIX, skipped)) return false;
    const char *digits = uri + skipped;
    size_t count = strspn(digits, "0123456789");
    if (!count || count > 4 || digits[count]) return false;
    *slot = atoi(digits);
    return true;
}

bool is_slot_file(const slot_file *file, size_t size) {
    return size >= SLOT_FILE_HEADER && !memcmp(file->magic, SLOT_FILE_MAGIC, sizeof file->magic);
}

bool slot_file_has_key(const slot_file *file, size_t size, const uint8_t *public, size_t key_size) {
    return size == SLOT_FILE_HEADER + key_size && !memcmp(file->public, public, key_size);
}
