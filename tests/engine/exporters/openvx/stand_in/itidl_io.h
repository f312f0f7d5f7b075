/* For the stand-in: the fields of TIDL's IO descriptor that TI's documents list and we use. */
#ifndef STAND_IN_ITIDL_IO_H
#define STAND_IN_ITIDL_IO_H

#include <stdint.h>

enum { TIDL_STRING_SIZE = 512, TIDL_MAX_ALG_IN_BUFS = 32, TIDL_MAX_ALG_OUT_BUFS = 128 };
enum { TIDL_UnsignedChar = 0, TIDL_SinglePrecFloat = 6 };
enum { TIDL_LT_NCHW = 0 };

typedef int32_t for_inputs[TIDL_MAX_ALG_IN_BUFS], for_outputs[TIDL_MAX_ALG_OUT_BUFS];

typedef struct {
    int32_t numInputBuf, numOutputBuf;
    for_inputs inNumBatches, inDIM1, inDIM2, inNumChannels, inHeight, inWidth;
    int8_t inDataName[TIDL_MAX_ALG_IN_BUFS][TIDL_STRING_SIZE];
    for_outputs outNumBatches, outDIM1, outDIM2, outNumChannels, outHeight, outWidth;
    int8_t outDataName[TIDL_MAX_ALG_OUT_BUFS][TIDL_STRING_SIZE];
} sTIDL_IOBufDesc_t;

#endif
