/* The files of a bundle's test folder. Only the test programs need this, and firmware does not.
 * Each function says on stderr what went wrong. Files and the host are little-endian. */
#ifndef SAMPLES_H
#define SAMPLES_H

#include "npu_runtime.h"

enum { SAMPLES_PATH_SIZE = 1024 };

/* Writes folder/stem.suffix, where the folder may have a second part. */
bool samples_path(char path[SAMPLES_PATH_SIZE], const char *folder, const char *part,
                  const char *stem, const char *suffix);

/* A whole file, followed by a zero byte. The caller frees it. NULL on failure. */
unsigned char *samples_read_file(const char *path, size_t *size);

/* The `count` values of folder/part/stem.npy. The caller frees them. NULL on failure. */
float *samples_read(const char *folder, const char *part, const char *stem, int32_t count);

/* Saves values as folder/stem.npy. */
bool samples_write(const char *folder, const char *stem, const float *values, int32_t rank,
                   const int32_t *shape);

/* Prints how many of an output's values differ from those that the sample expects. */
bool samples_match(const char *folder, const npu_port *output, const float *values);

#endif
