/* The OpenVX graph. Its nodes are user kernels, so it needs nothing but core OpenVX 1.2 or later.
 *
 *   image or float array -> preprocess -> tensor -+            +- tensor -> decode -> float array
 *                                                 +- network -+                           |
 *   (once for each input) ------------------------+            +- (each output)   rank -> int array
 *
 * The network has one static arena, so only one graph may be running at a time.
 */
#ifndef GRAPH_H
#define GRAPH_H

#include <VX/vx.h>

#include "stages.h"

typedef struct app_graph app_graph;

/* A verified graph in your context. On failure it gives NULL, and says why on stderr. */
app_graph *app_graph_create(vx_context context);
void app_graph_release(app_graph *graph);

/* `data` is interleaved grey or RGB pixels if the input takes pictures, or else floats. */
vx_status app_graph_feed(app_graph *graph, int32_t input, void *data);
vx_status app_graph_process(app_graph *graph);
vx_status app_graph_read(app_graph *graph, int32_t output, float *values);

/* For a classifier: the places of the best scores, and how many there are. */
vx_status app_graph_read_classes(app_graph *graph, int32_t best[APP_BEST_CLASSES], int32_t *count);

#endif
