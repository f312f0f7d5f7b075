/* Runs the graph on samples. With --check it exits with 0 only if every output is as expected. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graph.h"
#include "samples.h"

typedef struct {
    bool checks;
    const char *dumps;
} options;

static bool succeeded(vx_status status, const char *doing)
{
    if (status != VX_SUCCESS) fprintf(stderr, "%s failed: OpenVX status %d\n", doing, (int)status);
    return status == VX_SUCCESS;
}

static bool feed(app_graph *graph, int32_t input, const char *sample)
{
    void *data = app_read_input(sample, input);
    const bool ok = data && succeeded(app_graph_feed(graph, input, data), "Writing an input");
    free(data);
    return ok;
}

static bool show_classes(app_graph *graph, const float *scores)
{
    int32_t best[APP_BEST_CLASSES], count;
    if (!succeeded(app_graph_read_classes(graph, best, &count), "Ranking")) return false;
    app_print_classes(scores, best, count);
    return true;
}

static bool report(app_graph *graph, int32_t output, const char *sample, options asked)
{
    const npu_port *port = &app.outputs[output];
    float *values = calloc((size_t)npu_count(port->tensor), sizeof *values);
    bool ok = values && succeeded(app_graph_read(graph, output, values), "Reading an output");
    if (ok && output == app.scores) ok = show_classes(graph, values);
    if (ok && asked.dumps)
        ok = samples_write(asked.dumps, port->file_stem, values, port->rank, port->shape);
    if (ok && asked.checks) ok = samples_match(sample, port, values);
    free(values);
    return ok;
}

static bool run(app_graph *graph, const char *sample, options asked)
{
    bool ok = true;
    for (int32_t i = 0; i < app.input_count; i++)
        if (!feed(graph, i, sample)) return false;
    if (!succeeded(app_graph_process(graph), "Processing the graph")) return false;
    for (int32_t i = 0; i < app.output_count; i++) ok &= report(graph, i, sample, asked);
    return ok;
}

int main(int argc, char **argv)
{
    options asked = {false, NULL};
    int first = 1;
    for (; first < argc; first++) {
        if (strcmp(argv[first], "--check") == 0)
            asked.checks = true;
        else if (strcmp(argv[first], "--save") == 0 && first + 1 < argc)
            asked.dumps = argv[++first];
        else
            break;
    }
    if (first == argc || argv[first][0] == '-' || (asked.dumps && argc - first > 1)) {
        fprintf(stderr, "usage: %s [--check] SAMPLE_FOLDER...\n", argv[0]);
        fprintf(stderr, "       %s [--check] --save FOLDER SAMPLE_FOLDER\n", argv[0]);
        return 2;
    }
    vx_context context = vxCreateContext();
    if (!succeeded(vxGetStatus((vx_reference)context), "Creating the context")) return 1;
    app_graph *graph = app_graph_create(context);
    bool ok = graph != NULL;
    for (int i = first; graph && i < argc; i++) ok &= run(graph, argv[i], asked);
    app_graph_release(graph);
    ok &= succeeded(vxReleaseContext(&context), "Releasing the context");
    return ok ? 0 : 1;
}
