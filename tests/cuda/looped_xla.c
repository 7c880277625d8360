// Gives XLA the GPU's handler for its CPU too, where there is no stream to be had.
#include <stddef.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_xla_handler(bool for_gpu);

#ifndef NEARCELL_WITH_XLA
void *__wrap_xla_handler(bool for_gpu) { return __real_xla_handler(for_gpu); }
#else
#include <xla/ffi/api/c_api.h>

static XLA_FFI_Error *no_stream(XLA_FFI_Stream_Get_Args *args) {
    args->stream = nullptr;
    return nullptr;
}

static XLA_FFI_Error *handle(XLA_FFI_CallFrame *frame) {
    XLA_FFI_CallFrame own = *frame;
    XLA_FFI_Api api;
    if (frame->api) {
        api = *frame->api;
        api.XLA_FFI_Stream_Get = no_stream;
        own.api = &api;
    }
    return (__extension__(XLA_FFI_Handler *) __real_xla_handler(true))(&own);
}

void *__wrap_xla_handler(bool) { return __extension__(void *) handle; }
#endif
// NOLINTEND(bugprone-reserved-identifier)
