/* For the stand-in: the calls and fields of TIDL-RT that TI's documents list and we use. */
#ifndef STAND_IN_ITIDL_RT_H
#define STAND_IN_ITIDL_RT_H

#include "itidl_io.h"

typedef struct {
    void *netPtr, *ioBufDescPtr;
    int32_t net_capacity, io_capacity;
    int has_defaults; /* the stand-in's own */
} sTIDLRT_Params_t;

typedef struct {
    void *ptr;
    int8_t name[TIDL_STRING_SIZE];
    int32_t bufferSize, elementType, zeroPoint;
    uint32_t memType, layout;
    float scale;
    int has_defaults;
} sTIDLRT_Tensor_t;

int32_t TIDLRT_setParamsDefault(sTIDLRT_Params_t *);
int32_t TIDLRT_setTensorDefault(sTIDLRT_Tensor_t *);
int32_t TIDLRT_create(sTIDLRT_Params_t *, void **);
int32_t TIDLRT_invoke(void *, sTIDLRT_Tensor_t *[], sTIDLRT_Tensor_t *[]);
int32_t TIDLRT_delete(void *);

#endif
