// The operations as one handler of XLA's foreign function interface. It runs without Python.
#include "array.h"

#ifndef NEARCELL_WITH_XLA
void *xla_handler(void) { return NULL; }
#else
#include <fenv.h>
#include <string.h>
#include <sys/mman.h>
#include <xla/ffi/api/c_api.h>

static array array_of(const XLA_FFI_Buffer *buffer) {
    const bool wide =
        buffer->dtype == XLA_FFI_DataType_F64 || buffer->dtype == XLA_FFI_DataType_S64;
    const int64_t size = buffer->dtype == XLA_FFI_DataType_PRED ? 1 : wide ? 8 : 4;
    const int64_t columns = buffer->rank > 1 ? buffer->dims[1] : 1;
    return (array){
        buffer->data, {buffer->rank ? buffer->dims[0] : 1, columns}, {columns * size, size}, size};
}

// XLA's results are fresh memory, and faulting it in page by page costs more than the search.
static void ask_for_huge_pages(array a) {
#ifdef MADV_HUGEPAGE
    const uintptr_t huge = 2 << 20;
    const uintptr_t skipped = -(uintptr_t)a.data % huge;
    const uintptr_t bytes = (uintptr_t)(a.shape[0] * a.strides[0]);
    if (bytes >= skipped + huge) {
        madvise((char *)a.data + skipped, (bytes - skipped) / huge * huge, MADV_HUGEPAGE);
    }
#else
    (void)a;
#endif
}

// XLA refuses a handler from a newer header, but this one uses nothing that an older XLA lacks.
static void describe(const XLA_FFI_Api *api, XLA_FFI_Metadata *metadata) {
    const int theirs = api ? api->api_version.minor_version : 1; // the oldest give no api here
    metadata->api_version =
        (XLA_FFI_Api_Version){XLA_FFI_Api_Version_STRUCT_SIZE, NULL, XLA_FFI_API_MAJOR,
                              theirs < XLA_FFI_API_MINOR ? theirs : XLA_FFI_API_MINOR};
    metadata->traits = 0;
}

static XLA_FFI_Error *handle(XLA_FFI_CallFrame *frame) {
    if (frame->extension_start && frame->extension_start->type == XLA_FFI_Extension_Metadata) {
        describe(frame->api, ((XLA_FFI_Metadata_Extension *)frame->extension_start)->metadata);
        return NULL;
    }
    nearcell_error error;
    operation op = {.error = &error};
    for (int k = 0; k < MOST_ARRAYS; k++) {
        op.inputs[k] = k < frame->args.size ? array_of(frame->args.args[k]) : op.inputs[k];
        op.outputs[k] = k < frame->rets.size ? array_of(frame->rets.rets[k]) : op.outputs[k];
        ask_for_huge_pages(op.outputs[k]);
    }
    // Attributes come sorted by name: "operation", and then "settings".
    const XLA_FFI_ByteSpan *name = frame->attrs.attrs[0];
    const XLA_FFI_Array *settings = frame->attrs.attrs[1];
    memcpy(op.settings, settings->data,
           (settings->size < MOST_SETTINGS ? settings->size : MOST_SETTINGS) * sizeof *op.settings);
    // XLA flushes subnormal numbers to zero, and OpenMP's threads would inherit that for good.
    fenv_t theirs;
    fegetenv(&theirs);
    fesetenv(FE_DFL_ENV);
    const nearcell_status status = run_operation(name->ptr, name->len, &op);
    fesetenv(&theirs);
    XLA_FFI_Error_Create_Args failure = {XLA_FFI_Error_Create_Args_STRUCT_SIZE, NULL, error.message,
                                         status == NEARCELL_OUT_OF_MEMORY
                                             ? XLA_FFI_Error_Code_RESOURCE_EXHAUSTED
                                             : XLA_FFI_Error_Code_INVALID_ARGUMENT};
    return status == NEARCELL_OK ? NULL : frame->api->XLA_FFI_Error_Create(&failure);
}

void *xla_handler(void) { return __extension__(void *) handle; }
#endif
