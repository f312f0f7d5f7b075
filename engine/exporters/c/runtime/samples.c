#include "samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A .npy file starts with these bytes and two for the length of the text that describes it. */
static const char MAGIC[8] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};
enum { LEAD = sizeof MAGIC + 2, WRITTEN_TEXT = 512 - LEAD };

bool samples_path(char path[SAMPLES_PATH_SIZE], const char *folder, const char *part,
                  const char *stem, const char *suffix)
{
    const int length = snprintf(path, SAMPLES_PATH_SIZE, "%s/%s%s%s.%s", folder, part,
                                *part ? "/" : "", stem, suffix);
    if (length > 0 && length < SAMPLES_PATH_SIZE) return true;
    fprintf(stderr, "%s: the path is too long\n", folder);
    return false;
}

unsigned char *samples_read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    const long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    unsigned char *bytes = length >= 0 && length < INT32_MAX ? calloc((size_t)length + 1, 1) : NULL;
    *size = (size_t)length;
    if (!bytes || fseek(file, 0, SEEK_SET) != 0 || fread(bytes, 1, *size, file) != *size) {
        fprintf(stderr, "%s: cannot be read\n", path);
        free(bytes);
        bytes = NULL;
    }
    if (file) fclose(file);
    return bytes;
}

/* Finds the type and the data of a .npy file that holds so many values in C order. */
static bool parse(unsigned char *bytes, size_t size, int32_t count, npu_tensor *array)
{
    static const char *const names[] = {"'|i1'", "'|u1'", "'<i2'", "'<u2'",
                                        "'<i4'", "'<i8'", "'<f4'"};
    if (size < LEAD || memcmp(bytes, MAGIC, sizeof MAGIC) != 0) return false;
    const size_t start = (size_t)LEAD + bytes[LEAD - 2] + 256u * bytes[LEAD - 1];
    const char *text = (const char *)bytes + LEAD;
    if (start > size || start % 8 != 0) return false;
    bytes[start - 1] = 0;
    array->data = bytes + start;
    for (int type = NPU_INT8; type <= NPU_FLOAT32; type++) {
        array->type = (npu_type)type;
        if (strstr(text, names[type]) && strstr(text, "'fortran_order': False"))
            return size - start == (size_t)count * npu_type_size(array->type);
    }
    return false;
}

float *samples_read(const char *folder, const char *part, const char *stem, int32_t count)
{
    char path[SAMPLES_PATH_SIZE];
    size_t size;
    if (!samples_path(path, folder, part, stem, "npy")) return NULL;
    unsigned char *bytes = samples_read_file(path, &size);
    if (!bytes) return NULL;
    npu_tensor array = {NULL, NPU_FLOAT32, 1.0f, 0, 1, 1, 1, count};
    float *values = parse(bytes, size, count, &array) ? calloc((size_t)count, sizeof(float)) : NULL;
    if (values)
        npu_get_reals(&array, values);
    else
        fprintf(stderr, "%s: expected %ld float32 values in C order\n", path, (long)count);
    free(bytes);
    return values;
}

bool samples_write(const char *folder, const char *stem, const float *values, int32_t rank,
                   const int32_t *shape)
{
    char path[SAMPLES_PATH_SIZE];
    size_t count = 1;
    if (!samples_path(path, folder, "", stem, "npy")) return false;
    FILE *file = fopen(path, "wb");
    if (!file) {
        fprintf(stderr, "%s: cannot be written. Does the folder exist?\n", path);
        return false;
    }
    fwrite(MAGIC, 1, sizeof MAGIC, file);
    fputc(WRITTEN_TEXT % 256, file);
    fputc(WRITTEN_TEXT / 256, file);
    int length = fprintf(file, "{'descr': '<f4', 'fortran_order': False, 'shape': (");
    for (int32_t axis = 0; axis < rank; axis++) {
        length += fprintf(file, "%ld,", (long)shape[axis]);
        count *= (size_t)shape[axis];
    }
    fprintf(file, "%-*s\n", WRITTEN_TEXT - length - 1, ")}");
    const bool is_whole = fwrite(values, sizeof *values, count, file) == count;
    if (fclose(file) == 0 && is_whole) return true;
    fprintf(stderr, "%s: cannot be written\n", path);
    return false;
}

bool samples_match(const char *folder, const npu_port *output, const float *values)
{
    const int32_t count = npu_count(output->tensor);
    float *expected = samples_read(folder, "expected", output->file_stem, count);
    long different = 0;
    if (!expected) return false;
    for (int32_t i = 0; i < count; i++) different += values[i] != expected[i];
    printf("%s: %s: %ld of %ld values differ\n", folder, output->name, different, (long)count);
    free(expected);
    return different == 0;
}
