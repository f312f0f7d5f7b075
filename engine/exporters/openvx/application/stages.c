#include "stages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "samples.h"

/* Where a pixel's value goes in the tensor. */
static int32_t place_of(const app_picture *picture, int32_t channel, int32_t y, int32_t x)
{
    int32_t channels = picture->channels;
    int32_t height = picture->transposes ? picture->width : picture->height;
    int32_t width = picture->transposes ? picture->height : picture->width;
    if (picture->focuses) {
        channel += (x % 2 * 2 + y % 2) * channels;
        channels *= 4;
        y /= 2;
        x /= 2;
        height /= 2;
        width /= 2;
    }
    if (picture->channels_last) return (y * width + x) * channels + channel;
    return (channel * height + y) * width + x;
}

void app_preprocess(const app_picture *picture, const uint8_t *pixels, const npu_tensor *tensor)
{
    const int32_t channels = picture->channels, area = picture->width * picture->height;
    const int32_t width = picture->transposes ? picture->height : picture->width;
    for (int32_t channel = 0; channel < channels; channel++) {
        const int32_t color = picture->swaps_colors ? channels - 1 - channel : channel;
        for (int32_t i = 0; i < area; i++) {
            const int32_t y = i / width, x = i % width;
            const int32_t pixel = picture->transposes ? x * picture->width + y : i;
            const int32_t at = picture->has_mean_image ? channel * area + i : channel;
            const float centred = (float)pixels[pixel * channels + color] - picture->mean[at];
            const float value = centred * picture->scale[channel];
            npu_set_real(tensor, place_of(picture, channel, y, x), value);
        }
    }
}

int32_t app_rank(const float *scores, int32_t count, int32_t best[APP_BEST_CLASSES])
{
    int32_t found = 0;
    for (int32_t i = app.label_offset; i < count; i++) {
        int32_t at = found;
        for (; at > 0 && scores[i] > scores[best[at - 1]]; at--)
            if (at < APP_BEST_CLASSES) best[at] = best[at - 1];
        if (at < APP_BEST_CLASSES) best[at] = i;
        if (found < APP_BEST_CLASSES) found++;
    }
    return found;
}

void app_print_classes(const float *scores, const int32_t *best, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        const int32_t number = best[i] - app.label_offset;
        const char *label = number < app.label_count ? app.labels[number] : "";
        printf("class %ld: %g %s\n", (long)number, (double)scores[best[i]], label);
    }
}

/* The next number of a PPM or PGM header, past any comments. */
static long header_number(char **text)
{
    for (*text += strspn(*text, " \t\r\n"); **text == '#'; *text += strspn(*text, " \t\r\n"))
        *text += strcspn(*text, "\n");
    return strtol(*text, text, 10);
}

static uint8_t *read_picture(const char *path, const app_picture *picture)
{
    const char *magic = picture->channels == 1 ? "P5" : "P6";
    const size_t count = (size_t)picture->width * (size_t)(picture->height * picture->channels);
    size_t size;
    unsigned char *bytes = samples_read_file(path, &size);
    if (!bytes) return NULL;
    if (size > count + 2 && memcmp(bytes, magic, 2) == 0) {
        char *text = (char *)bytes + 2;
        if (header_number(&text) == picture->width && header_number(&text) == picture->height &&
            header_number(&text) == 255 && (unsigned char *)text + 1 == bytes + size - count)
            return memmove(bytes, text + 1, count);
    }
    fprintf(stderr, "%s: expected a %s picture, %ld wide and %ld high, with 8 bits\n", path, magic,
            (long)picture->width, (long)picture->height);
    free(bytes);
    return NULL;
}

void *app_read_input(const char *sample, int32_t input)
{
    const npu_port *port = &app.inputs[input];
    const app_picture *picture = &app.pictures[input];
    char path[SAMPLES_PATH_SIZE];
    if (!picture->channels)
        return samples_read(sample, "inputs", port->file_stem, npu_count(port->tensor));
    const char *suffix = picture->channels == 1 ? "pgm" : "ppm";
    if (!samples_path(path, sample, "pictures", port->file_stem, suffix)) return NULL;
    return read_picture(path, picture);
}
