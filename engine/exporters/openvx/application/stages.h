/* What happens before and after the network. Nothing here needs OpenVX. */
#ifndef STAGES_H
#define STAGES_H

#include "npu_runtime.h"

enum { APP_BEST_CLASSES = 5 };

/* How pixels become an input's values: (pixel - mean) * scale. */
typedef struct {
    int32_t width, height, channels; /* of the picture, which is grey or RGB. 0 if there is none */
    bool swaps_colors;               /* the network takes BGR */
    bool transposes;                 /* rows become columns */
    bool focuses;                    /* each 2 x 2 block becomes four times the channels */
    bool channels_last;
    bool has_mean_image;             /* a mean for each pixel, and not only for each channel */
    const float *mean, *scale;
} app_picture;

typedef struct {
    void (*run)(void);
    int32_t input_count, output_count;
    const npu_port *inputs, *outputs;
    const app_picture *pictures; /* one for each input */

    int32_t scores;       /* the output that ranks the classes, or -1 */
    int32_t label_offset; /* so many scores come before that of class 0 */
    int32_t label_count;
    const char *const *labels;
} app_description;

extern const app_description app;

/* From interleaved pixels to a tensor of any type. */
void app_preprocess(const app_picture *picture, const uint8_t *pixels, const npu_tensor *tensor);

/* The places of the best scores, best first. Gives how many there are. */
int32_t app_rank(const float *scores, int32_t count, int32_t best[APP_BEST_CLASSES]);

void app_print_classes(const float *scores, const int32_t *best, int32_t count);

/* One input of a test sample: pixels if it takes pictures, or else floats. The caller frees it.
 * On failure it gives NULL, and says why on stderr. */
void *app_read_input(const char *sample, int32_t input);

#endif
