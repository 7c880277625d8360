// The operations as handlers of XLA's foreign function interface. They run without Python.
#include "gpu.h"

#ifndef NEARCELL_WITH_XLA
void *xla_handler(bool) { return nullptr; }
#else
#include <fenv.h>
#include <string.h>
#include <sys/mman.h>
#include <xla/ffi/api/c_api.h>

static array array_of(const XLA_FFI_Buffer *buffer, bool on_gpu) {
    const bool wide =
        buffer->dtype == XLA_FFI_DataType_F64 || buffer->dtype == XLA_FFI_DataType_S64;
    const int64_t size = buffer->dtype == XLA_FFI_DataType_PRED ? 1 : wide ? 8 : 4;
    return contiguous_array(buffer->data, buffer->rank, buffer->dims, size, on_gpu);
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
        (XLA_FFI_Api_Version){XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR,
                              theirs < XLA_FFI_API_MINOR ? theirs : XLA_FFI_API_MINOR};
    metadata->traits = 0;
}

static bool is_described(const XLA_FFI_CallFrame *frame) {
    const bool asked =
        frame->extension_start && frame->extension_start->type == XLA_FFI_Extension_Metadata;
    if (asked) {
        describe(frame->api, ((XLA_FFI_Metadata_Extension *)frame->extension_start)->metadata);
    }
    return asked;
}

// Returns the operation's name.
static const XLA_FFI_ByteSpan *unpack(const XLA_FFI_CallFrame *frame, bool on_gpu, operation *op) {
    for (int k = 0; k < MOST_ARRAYS; k++) {
        op->inputs[k] = k < frame->args.size ? array_of(frame->args.args[k], on_gpu) : (array){};
        op->outputs[k] = k < frame->rets.size ? array_of(frame->rets.rets[k], on_gpu) : (array){};
    }
    // Attributes come sorted by name: "operation", and then "settings".
    const XLA_FFI_Array *settings = frame->attrs.attrs[1];
    memcpy(op->settings, settings->data,
           (settings->size < MOST_SETTINGS ? settings->size : MOST_SETTINGS) * sizeof(int64_t));
    return frame->attrs.attrs[0];
}

static XLA_FFI_Error *report(const XLA_FFI_Api *api, nearcell_status status, const char *message) {
    XLA_FFI_Error_Create_Args failure = {
        XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, message,
        status == NEARCELL_OUT_OF_MEMORY  ? XLA_FFI_Error_Code_RESOURCE_EXHAUSTED
        : status == NEARCELL_DEVICE_ERROR ? XLA_FFI_Error_Code_FAILED_PRECONDITION
                                          : XLA_FFI_Error_Code_INVALID_ARGUMENT};
    return status == NEARCELL_OK ? nullptr : api->XLA_FFI_Error_Create(&failure);
}

static XLA_FFI_Error *handle_on_cpu(XLA_FFI_CallFrame *frame) {
    if (is_described(frame)) {
        return nullptr;
    }
    nearcell_error error;
    operation op = {.error = &error};
    const XLA_FFI_ByteSpan *name = unpack(frame, false, &op);
    for (int k = 0; k < MOST_ARRAYS; k++) {
        ask_for_huge_pages(op.outputs[k]);
    }
    // XLA flushes subnormal numbers to zero, and OpenMP's threads would inherit that for good.
    fenv_t theirs;
    fegetenv(&theirs);
    fesetenv(FE_DFL_ENV);
    const nearcell_status status = run_operation(name->ptr, name->len, &op);
    fesetenv(&theirs);
    return report(frame->api, status, error.message);
}

static XLA_FFI_Error *handle_on_gpu(XLA_FFI_CallFrame *frame) {
    if (is_described(frame)) {
        return nullptr;
    }
    const XLA_FFI_Api *api = frame->api;
    if (api->struct_size <= offsetof(XLA_FFI_Api, XLA_FFI_DeviceOrdinal_Get)) {
        return report(api, NEARCELL_DEVICE_ERROR, "on a GPU, nearcell needs JAX 0.6 or later");
    }
    XLA_FFI_Stream_Get_Args stream = {XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, frame->ctx};
    XLA_FFI_DeviceOrdinal_Get_Args device = {XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE, nullptr,
                                             frame->ctx};
    XLA_FFI_Error *failure = api->XLA_FFI_Stream_Get(&stream);
    failure = failure ? failure : api->XLA_FFI_DeviceOrdinal_Get(&device);
    if (failure) {
        return failure;
    }
    nearcell_error error;
    gpu_operation g = {{.error = &error}, device.device_ordinal, stream.stream};
    const XLA_FFI_ByteSpan *name = unpack(frame, true, &g.op);
    return report(api, run_gpu_operation(name->ptr, name->len, &g), error.message);
}

void *xla_handler(bool for_gpu) {
    return __extension__(void *)(for_gpu ? handle_on_gpu : handle_on_cpu);
}
#endif
