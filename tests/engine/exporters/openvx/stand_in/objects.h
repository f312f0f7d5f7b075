/* A stand-in for OpenVX. Any misuse ends the program with status 70 and a line that names it. */
#include <VX/vx.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OBJECTS = 256, MOST_PARAMETERS = 15, MOST_AXES = 4 };

struct form {
    vx_enum item;
    vx_size rank, sizes[MOST_AXES];
    vx_int8 point;
};

typedef struct object {
    vx_enum type;
    bool is_held; /* by the application */

    struct form form; /* of data */
    unsigned char *bytes;
    vx_size written; /* items */

    struct object *graph; /* of a node or a virtual tensor */
    struct object *kernel, *parameters[MOST_PARAMETERS];
    bool has_run;

    const char *name; /* of a kernel */
    vx_enum id, directions[MOST_PARAMETERS], types[MOST_PARAMETERS];
    vx_uint32 count;
    vx_kernel_f run;
    vx_kernel_validate_f validate;

    bool is_ready; /* a kernel is finalized, a graph verified */
} object;

extern object objects[MOST_OBJECTS], *running;
extern int object_count;

void require(bool condition, const char *fault);
object *create(vx_enum type);

/* The object behind a handle. Only the running node's parameters need not be held. */
object *known(const void *handle, vx_enum type);
vx_status release(void *handle, vx_enum type);
