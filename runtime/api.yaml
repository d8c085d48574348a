# Everything that the library exports beside the operators' stubs. The headers, the manifest and the runtime layer of
# every language are generated from this file; docs/contributing.md has its format. Each top-level key is a header.

atenbind_types.h:
  doc: |
    The types that cross the C API.

    A function that can fail returns NULL on success, or an error that the caller frees. Results go through leading
    pointers; a NULL result pointer discards that result, and on error nothing is written. Handles passed in are
    borrowed, handles passed out are the caller's, and every free function accepts NULL. Returned strings and lists are
    freed with ab_list_free. Every function may be called from any thread.
  constants:
    abi_version: {value: 1, doc: Bindings compare this with ab_abi_version(). Additions do not change it.}
    deepest_value: {value: 100, doc: How deep the lists and dicts of an ab_value may nest.}
    none: {value: -1, doc: "None, for an optional enum, device or list length."}
  handles:
    tensor: A reference to a tensor.
    generator: A source of random numbers.
    storage: The memory behind one or more tensors.
    stream: A queue of work on a device.
    thread_state: A copy of a thread's modes, current npu and current streams.
  enums:
    error_kind:
      doc: What went wrong.
      prefix: error
      members: {runtime: 1, value: 2, type: 3, index: 4, not_implemented: 5, out_of_memory: 6, unavailable: 7, race: 8,
                capture: 9, linalg: 10}
    dtype:
      doc: The type of a tensor's elements.
      members: {uint8: 0, int8: 1, int16: 2, int32: 3, int64: 4, float16: 5, float32: 6, float64: 7, complex32: 8,
                complex64: 9, complex128: 10, bool: 11, qint8: 12, quint8: 13, qint32: 14, bfloat16: 15, quint4x2: 16,
                quint2x4: 17, bits1x8: 18, bits2x4: 19, bits4x2: 20, bits8: 21, bits16: 22, float8_e5m2: 23,
                float8_e4m3fn: 24, float8_e5m2fnuz: 25, float8_e4m3fnuz: 26, uint16: 27, uint32: 28, uint64: 29,
                uint1: 30, uint2: 31, uint3: 32, uint4: 33, uint5: 34, uint6: 35, uint7: 36, int1: 37, int2: 38,
                int3: 39, int4: 40, int5: 41, int6: 42, int7: 43, float8_e8m0fnu: 44, float4_e2m1fn_x2: 45}
    layout:
      doc: How a tensor's elements are stored.
      members: {strided: 0, sparse_coo: 1, sparse_csr: 2, mkldnn: 3, sparse_csc: 4, sparse_bsr: 5, sparse_bsc: 6,
                jagged: 7}
    memory_format:
      doc: The order of a dense tensor's dimensions in memory.
      members: {contiguous_format: 0, preserve_format: 1, channels_last: 2, channels_last_3d: 3}
    qscheme:
      doc: How a quantised tensor maps to real numbers.
      members: {per_tensor_affine: 0, per_channel_affine: 1, per_tensor_symmetric: 2, per_channel_symmetric: 3,
                per_channel_affine_float_qparams: 4}
    device:
      doc: "One of these constants means the current device of its type. Add 1 + N for device N: npu:1 is AB_NPU + 2."
      members: {cpu: 0, npu: 256, cuda: 512, meta: 768, mps: 1024, xpu: 1280}
    scalar_kind:
      doc: Which fields of an ab_scalar hold its number.
      prefix: scalar
      raw: true
      members: {bool: 1, int: 2, uint: 3, float: 4, complex: 5}
    npu_check_mode:
      doc: What happens when a check finds a fault.
      prefix: npu_check
      members: {off: 0, warn: 1, error: 2}
    npu_format:
      doc: How a tensor is laid out on the device. The npu operators cast between formats and query them.
      prefix: npu_format
      members: {nchw: 0, nhwc: 1, nd: 2, nc1hwc0: 3, fractal_z: 4, ndhwc: 27, fractal_nz: 29, ncdhw: 30, ndc1hwc0: 32,
                fractal_z_3d: 33, fractal_nz_c0_16: 50, fractal_nz_c0_32: 51, fractal_nz_c0_2: 52, fractal_nz_c0_4: 53,
                fractal_nz_c0_8: 54}
    npu_dtype:
      doc: torch_npu's numbers for dtypes, which npu operators take in an `int`. Each is 256 more than ACL's.
      prefix: npu_dtype
      raw: true
      members: {float32: 256, float16: 257, int8: 258, int32: 259, uint8: 260, int16: 262, uint16: 263, uint32: 264,
                int64: 265, uint64: 266, float64: 267, bool: 268, string: 269, complex64: 272, complex128: 273,
                bfloat16: 283, int4: 285, uint1: 286, complex32: 289, hifloat8: 290, float8_e5m2: 291,
                float8_e4m3fn: 292, float8_e8m0fnu: 293, float6_e3m2: 294, float6_e2m3: 295, float4_e2m1fn_x2: 296,
                float4_e1m2fn_x2: 297}
    event_flags:
      doc: "Bits. An external event is a flag on the device: one record serves one wait, and the wait may come first."
      prefix: event
      flags: true
      members: {default: 0, timing: 1, external: 2}
    graph_capture_mode:
      doc: >
        Which threads may not make a blocking copy during a capture: all, the capturing one, or none. Waiting for a
        captured stream, or for its whole device, is an error in every mode.
      prefix: graph_capture
      members: {global: 0, thread_local: 1, relaxed: 2}
  structs:
    scalar:
      doc: A number. BOOL, INT and UINT (as its bit pattern) use `integer`, FLOAT uses `real`, COMPLEX `real` and `imag`.
      fields: scalar_kind kind, int integer, float real, float imag
  callbacks:
    - func: npu_oom_hook(void* context)
      doc: >
        Called on the allocating thread, with no lock held, before an out-of-memory error: a frontend runs its collector
        here, and the allocation is then tried again.
  macros: |
    /* Pointers to scalars that live until the end of the enclosing block: ab_aten_mul_scalar(&y, x, AB_FLOAT_ARG(0.5)). */
    #define AB_BOOL_ARG(value) (&(const ab_scalar){AB_SCALAR_BOOL, (value) != 0, 0, 0})
    #define AB_INT_ARG(value) (&(const ab_scalar){AB_SCALAR_INT, (value), 0, 0})
    #define AB_FLOAT_ARG(value) (&(const ab_scalar){AB_SCALAR_FLOAT, 0, (value), 0})

atenbind_core.h:
  doc: The runtime that every build has. atenbind_types.h has the conventions.
  groups: [device, npu, dtype, init]
  handles:
    scope:
      doc: Frees the handles that are made while it is open, for languages whose collector cannot be run on demand.
      raw: true
    value: An immutable tree of None, numbers, strings, tensors, lists, tuples and dicts, such as a checkpoint.
    event: A point in a stream's work.
    graph: Captured work that can be replayed.
    closure: A function of the host language, with what it has captured.
    call: One call of a closure, which reads its inputs from here and leaves its results or its error here.
    optimizer: Parameters in groups, a rule that updates them from their gradients, and that rule's state.
    process_group:
      doc: Processes that exchange tensors, on one machine or several. Each of them is a rank.
      shared: true
    work:
      doc: An exchange with other ranks that has been started.
      shared: true
    data_parallel:
      doc: Averages the gradients of some parameters over the ranks, in each backward pass.
      shared: true
    profile:
      doc: What the profiler saw.
      shared: true
    scaler: Scales a loss so that small gradients survive in float16, as torch.amp.GradScaler does.
    layer: A part of a network, as a torch.nn.Module is, with named parameters, buffers and children and a forward pass.
    schedule: Changes an optimiser's learning rates as training goes on.
    batches: One pass over some tensors, cut into batches along their first dimension.
    program:
      doc: A model that runs without its source code, with its weights. Several threads may call one at once.
      shared: true
  choices:
    reduction_none: {value: 0, doc: "For a loss's `reduction`: a loss for each element."}
    reduction_mean: {value: 1, doc: "For a loss's `reduction`: the mean."}
    reduction_sum: {value: 2, doc: "For a loss's `reduction`: the sum."}
    interpolation_bilinear: {value: 0, doc: For a grid sampler's `interpolation_mode`.}
    interpolation_nearest: {value: 1, doc: For a grid sampler's `interpolation_mode`.}
    interpolation_bicubic: {value: 2, doc: For a grid sampler's `interpolation_mode`.}
    padding_zeros: {value: 0, doc: For a grid sampler's `padding_mode`.}
    padding_border: {value: 1, doc: For a grid sampler's `padding_mode`.}
    padding_reflection: {value: 2, doc: For a grid sampler's `padding_mode`.}
    bag_sum: {value: 0, doc: For an embedding bag's `mode`.}
    bag_mean: {value: 1, doc: For an embedding bag's `mode`.}
    bag_max: {value: 2, doc: For an embedding bag's `mode`.}
  enums:
    value_kind:
      doc: What a value holds. An opaque value stands for an object in a file that only Python could make.
      prefix: value
      members: {none: 0, bool: 1, int: 2, float: 3, string: 4, tensor: 5, list: 6, tuple: 7, dict: 8, opaque: 9}
    program_kind:
      doc: What kind of file a program came from, unless it was frozen. A recording counts as exported.
      prefix: program
      members: {exported: 0, aot_inductor: 1, torchscript: 2, frozen: 3}
    reduce_op:
      doc: How the ranks' tensors are combined. The last three work on the bits of whole numbers.
      prefix: reduce
      members: {sum: 0, avg: 1, product: 2, min: 3, max: 4, band: 5, bor: 6, bxor: 7}
    backend_flag:
      doc: A switch of torch.backends, for the whole process.
      prefix: flag
      members: {cudnn_enabled: 0, cudnn_benchmark: 1, cudnn_deterministic: 2, cudnn_allow_tf32: 3,
                cuda_matmul_allow_tf32: 4}
    index_kind:
      doc: >
        The first of the four numbers of one index. An integer has its position next, and a boolean 0 or 1. A slice has
        its start, stop and step, with 0 and a very large stop for open ends. A tensor takes the next of the tensors.
        Numbers that an index does not use are 0.
      prefix: index
      raw: true
      members: {integer: 0, slice: 1, new_axis: 2, ellipsis: 3, boolean: 4, tensor: 5}
  callbacks:
    - func: callback(void* context, call call)
      doc: >
        The code of a closure. It owns the handle of the call, and must return: it reports an error with ab_call_fail.
        It runs on the thread whose call of the library led to it.
    - func: oom_hook(void* context)
      doc: >
        Called on the allocating thread when any device is full: a frontend runs its collector here, and the allocation
        is then tried again.
    - func: release(void* context)
      doc: Frees what a closure has captured. It is called once, on whichever thread lets go of the closure last.
  closures:
    - func: gradient_hook(tensor gradient) -> tensor? replacement
      doc: Sees a tensor's gradient, which may be undefined. A tensor that it gives takes the gradient's place.
    - func: custom_backward(tensor[] gradients, tensor[] saved, bool[] needs_gradient) -> tensor?[] input_gradients
      doc: >
        The derivative of a custom function. It takes the gradient of each output, the saved tensors, of which any may be
        undefined, and for each input whether its gradient is wanted. It gives the gradient of each input.
    - func: forward_pass(tensor input, bool training) -> tensor output
      doc: The forward pass of a layer of your own. It is told whether the layer is in training mode.
    - func: list_forward_pass(tensor[] inputs, bool training) -> tensor[] outputs
      doc: The forward pass of a layer of your own that takes and gives any number of tensors.
    - func: warning_handler(string message)
      doc: Receives one of libtorch's warnings.
    - func: host_function()
      doc: Takes nothing and gives nothing.
  macros: |
    /* The indices of ab_tensor_get_item, as its two arguments: x[1, 1:] is AB_INDICES(AB_AT(1), AB_FROM(1)). */
    #define AB_INDICES(...) (const int64_t[]){__VA_ARGS__}, (int)(sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
    #define AB_AT(position) AB_INDEX_INTEGER, (position), 0, 0
    #define AB_SLICE(start, stop, step) AB_INDEX_SLICE, (start), (stop), (step)
    #define AB_FROM(start) AB_SLICE(start, INT64_MAX, 1)
    #define AB_ALL AB_FROM(0)
    #define AB_NEW_AXIS AB_INDEX_NEW_AXIS, 0, 0, 0
    #define AB_ELLIPSIS AB_INDEX_ELLIPSIS, 0, 0, 0
    #define AB_NEXT_TENSOR AB_INDEX_TENSOR, 0, 0, 0
  functions:
    The library:
      - func: abi_version() -> int32
        infallible: true
        doc: The version of the C ABI that the library implements.
      - func: version() -> string
        infallible: true
        doc: atenbind's release.
      - func: torch_version() -> string
        infallible: true
        doc: The PyTorch release that the library was compiled against.
      - func: live_handles() -> int
        infallible: true
        doc: How many handles are out and not yet freed. Thread states do not count.
      - func: allocated_bytes(bool refresh) -> size
        infallible: true
        raw: true
        doc: >
          The memory in use on the host and its accelerators, whose growth paces a garbage collector. It is cheap enough
          to ask after every call. Small blocks are counted some milliseconds late, unless refresh is set. The first call
          starts the count, so make it before other threads use the library.
      - func: load_library(string path)
        doc: >
          Loads a shared object for good: one that registers operators with TORCH_LIBRARY, or a library of further stubs
          from `atenbind build DIR`, which then shares this library's device and handle count.
      - func: check_forms(string bindings, string forms)
        raw: true
        doc: >
          Fails as unavailable, naming the symbol and the way out, if a symbol in forms (lines of a symbol and its
          checksum) has another form in this library. bindings names the caller in the message.
      - func: require_forms(string bindings, string forms)
        infallible: true
        raw: true
        doc: As ab_check_forms, but prints the error and ends the process, for constructors, which cannot fail.
      - func: list_free(void* list)
        infallible: true
        consumes: list
        doc: Frees a list or string that a call returned. Handles in a list are freed one by one, before or after.

    Handle scopes:
      - func: scope_begin() -> scope
        thread: true
        raw: true
        doc: Opens a scope, which holds every handle that the calling thread is given from now on. Scopes nest.
      - func: scope_keep(scope scope, void* handle)
        doc: Lets a handle outlive the scope. It passes to the scope around this one, or else to the caller.
      - func: scope_free(scope scope)
        infallible: true
        consumes: scope
        doc: Closes the scope, and frees its handles that were neither kept nor freed already.

    Errors:
      - func: error_message(const error* error) -> string
        infallible: true
        doc: The operator's name, a colon and the cause, in UTF-8. The text lives as long as the error.
      - func: error_operator(const error* error) -> string
        infallible: true
        doc: Such as "aten::add.Tensor", or the name of the runtime function. The text lives as long as the error.
      - func: error_get_kind(const error* error) -> error_kind
        infallible: true
        doc: What kind of error it is.
      - func: error_token(const error* error) -> uint64
        infallible: true
        doc: The token that a closure gave ab_call_fail, by which a frontend finds its own exception again; or else 0.
      - func: error_free(error* error)
        infallible: true
        consumes: error
        doc: Frees an error.

    Devices:
      - func: device_parse(string name) -> device
        doc: The device with a name such as "cpu", "npu", "npu:1" or "cuda:0".
      - func: device_to_string(device device) -> string
        doc: The device's name.
      - func: device_accelerator() -> device
        doc: The type of the real accelerator that libtorch was built for, if one is present, or else the CPU.
      - func: device_is_available(device device) -> bool
        doc: Whether tensors can be made on the device.
      - func: device_count(device device) -> int32
        doc: How many devices of this type there are; 0 if libtorch was built without it.
      - func: device_current(device device) -> device
        thread: true
        doc: The device that this type means when it is given no index.
      - func: device_set_current(device device)
        thread: true
        doc: Makes it the device that its type means when given no index.
      - func: device_synchronize(device device)
        doc: Waits for all the device's work.
      - func: device_manual_seed(device device, uint64 seed)
        doc: >
          Seeds the device's default generator. Without an index it does not start the device: the seed takes effect
          when something else does.
      - func: device_manual_seed_all(device device, uint64 seed)
        doc: Seeds the default generator of every device of this type, now or when they start.
      - func: device_name(device device) -> string
        doc: The name of the hardware, such as "Ascend910B1".
      - func: load_backend(string path)
        doc: >
          Loads a vendor's PrivateUse1 library, such as libtorch_npu.so, which then serves "npu" and the npu operators
          in place of the simulator. Call it before anything is made on an npu, or set ATENBIND_BACKEND to the path.

    Streams:
      - func: device_new_stream(device device, int32 priority=0) -> stream
        doc: >
          A stream other than the default one. Backends hand these out in turn from a pool, of 32 as a rule. A negative
          priority is a higher one. The CPU has only one stream, which is always idle.
      - func: device_default_stream(device device) -> stream
        doc: The stream that a thread starts on.
      - func: device_current_stream(device device) -> stream
        thread: true
        doc: The stream that the calling thread's operators on the device go to.
      - func: device_stream_from_id(device device, int id) -> stream
        raw: true
        doc: The stream with this id, which must come from ab_stream_id or a torch.Stream of the same device.
      - func: device_external_stream(device device, uint64 native_handle) -> stream
        raw: true
        doc: A stream for another library's cudaStream_t, which must stay valid while the stream is used.
      - func: stream_device(stream stream) -> device
        doc: The stream's device.
      - func: stream_native_handle(stream stream) -> uint64
        doc: The driver's own handle, such as a cudaStream_t, for other libraries to order their work with.
      - func: stream_set_current(stream stream)
        thread: true
        doc: Makes it this thread's current stream on its own device. The current device stays as it is.
      - func: stream_id(stream stream) -> int
        doc: The stream's number on its device.
      - func: stream_device_index(stream stream) -> int32
        doc: The index of the stream's device.
      - func: stream_query(stream stream) -> bool
        doc: Whether all its work is done.
      - func: stream_synchronize(stream stream)
        doc: Waits for all its work.
      - func: stream_wait_stream(stream stream, stream other)
        doc: Later work on stream waits for the work given to other so far.
      - func: stream_is_capturing(stream stream) -> bool
        doc: Whether its work goes into a graph.
      - func: stream_free(stream self)
        infallible: true
        consumes: self
        doc: Gives up a handle. The stream itself lives on.

    Events:
      - func: device_new_event(device device, event_flags flags) -> event
        doc: >
          An event that is not yet recorded. If the device has no index, the first record gives it one. Only the
          simulator has external events.
      - func: event_device(event event) -> device
        doc: The event's device.
      - func: event_free(event event)
        infallible: true
        consumes: event
        doc: Gives up a handle.
      - func: event_record(event event, stream? stream)
        doc: Marks the work given so far to the stream, or else to the current stream of the event's type of device.
      - func: event_wait(event event, stream? stream)
        doc: Later work on the stream waits for the event.
      - func: event_query(event event) -> bool
        doc: Whether the work before the event is done.
      - func: event_synchronize(event event)
        doc: Waits for the work before the event.
      - func: event_elapsed_time(event start, event end) -> float
        doc: Milliseconds, which are virtual on the simulator. Both events need the timing flag; the host waits for them.
      - func: event_device_index(event event) -> int32
        doc: The index of the event's device; -1 while it has none.

    Graphs:
      - func: device_new_graph(device device) -> graph
        doc: An empty graph. If the device has no index, a capture is on the one that is current when it begins.
      - func: device_new_graph_pool(device device) -> int
        doc: The id of a new memory pool, which graphs of this type of device can share.
      - func: graph_free(graph graph)
        infallible: true
        consumes: graph
        doc: Gives up a handle, and abandons a capture that is still open.
      - func: graph_capture_begin(graph graph, int pool, graph_capture_mode mode)
        thread: true
        doc: Captures the current stream, which must not be the default one. A pool of 0 makes a new one.
      - func: graph_capture_end(graph graph)
        thread: true
        doc: Ends the capture even when it fails, unless it is called on the wrong stream.
      - func: graph_replay(graph graph)
        doc: Runs the whole graph on the current stream of the device that it was captured on.
      - func: graph_reset(graph graph)
        doc: Empties the graph and lets go of its pool.
      - func: graph_pool(graph graph) -> int
        doc: The id of the pool that the capture allocated from.

    Device memory:
      - func: device_memory_stat(device device, string key) -> int
        doc: One figure by its key in torch.cuda.memory_stats, such as "allocated_bytes.all.current" or "num_ooms".
      - func: device_memory_stats(device device) -> (string[] keys, int[] figures)
        doc: Every figure of the device's caching allocator.
      - func: device_memory_info(device device) -> (int free_bytes, int total_bytes)
        doc: The memory that no process has reserved, and the device's capacity.
      - func: device_reset_peak_memory_stats(device device)
        doc: Sets each peak to its current figure.
      - func: device_reset_accumulated_memory_stats(device device)
        doc: Sets the running totals to zero.
      - func: device_empty_cache(device device)
        doc: Releases the unused memory of every device of this type.
      - func: device_pin_memory(device device, tensor tensor) -> tensor
        doc: A copy of a CPU tensor in memory that the device can copy to and from while the host goes on.
      - func: add_oom_hook(oom_hook hook, void* context)
        doc: Has the hook called, with this context, whenever a device's memory is about to run out.
      - func: remove_oom_hook(oom_hook hook, void* context)
        doc: Undoes ab_add_oom_hook.

    The npu by its index, where -1 is the current one:
      - func: npu_is_simulated() -> bool
        doc: Whether "npu" means the simulator, rather than a vendor's backend or nothing.
      - func: npu_init()
        doc: Starts the npu's backend now, rather than when something is first made on it.
      - func: npu_is_initialized() -> bool
        doc: Whether the npu's backend has started.
      - func: npu_device_count() -> int32
        doc: The devices left visible by ASCEND_RT_VISIBLE_DEVICES; 0 when there is no backend for them.
      - func: npu_current_device() -> int32
        thread: true
        doc: The index of the device that "npu" means.
      - func: npu_set_device(int32 device=-1)
        thread: true
        doc: Makes it the device that "npu" means.
      - func: npu_synchronize(int32 device=-1)
        doc: Waits for every stream of the device.
      - func: npu_device_name(int32 device=-1) -> string
        doc: The name of the chip.
      - func: npu_memory_stat(int32 device=-1, string key) -> int
        doc: One figure by its key in torch.npu.memory_stats, such as "allocated_bytes.all.current" or "num_ooms".
      - func: npu_memory_stats(int32 device=-1) -> string
        doc: Every figure of torch.npu.memory_stats, as one flat JSON object.
      - func: npu_mem_get_info(int32 device=-1) -> (int free_bytes, int total_bytes)
        doc: The memory that is not reserved, and the device's capacity.
      - func: npu_reset_peak_memory_stats(int32 device=-1)
        doc: Sets each peak to its current figure.
      - func: npu_reset_accumulated_memory_stats(int32 device=-1)
        doc: Sets the running totals to zero.
      - func: npu_empty_cache()
        doc: Waits for every device, and releases their unused segments.
      - func: npu_pool_new_id() -> int
        doc: A positive id for a private pool. torch's pair for the id is (0, id).
      - func: npu_add_oom_hook(npu_oom_hook hook, void* context)
        doc: The same as ab_add_oom_hook.
      - func: npu_remove_oom_hook(npu_oom_hook hook, void* context)
        doc: The same as ab_remove_oom_hook.
      - func: stream_from_pool(int32 device=-1, int32 priority=0) -> stream
        doc: The next of the device's 32 pooled streams; of its 32 high-priority ones if priority is negative.
      - func: stream_default(int32 device=-1) -> stream
        doc: The stream that a thread starts on.
      - func: stream_current(int32 device=-1) -> stream
        thread: true
        doc: The stream that the calling thread's operators go to.
      - func: stream_from_id(int32 device=-1, int id) -> stream
        doc: The stream with torch.Stream's device_index and stream_id. The default stream has id 0.
      - func: event_new(event_flags flags) -> event
        doc: An event of an npu that is not yet recorded.
      - func: graph_new() -> graph
        doc: An empty graph of an npu.

    Tensors:
      - func: dtype_size(dtype dtype) -> int
        doc: The bytes in one element.
      - func: >
          tensor_from_data(const void* data, size nbytes, const int* shape, int32 ndim, dtype dtype, device device)
          -> tensor
        doc: Copies row-major data; nbytes must be exactly what shape and dtype need.
      - func: tensor_from_number(scalar value) -> tensor
        doc: A number to pass where an operator takes a Tensor. It suits any device and does not widen the result's dtype.
      - func: tensor_copy_data(tensor self, void* destination, size nbytes)
        doc: Copies the values out in row-major order; nbytes must equal ab_tensor_nbytes.
      - func: tensor_retain(tensor self) -> tensor
        doc: Another handle to the same tensor, to be freed by itself.
      - func: tensor_lazy_copy(tensor self) -> tensor
        doc: >
          A copy with no history, which cannot grow. Further copies of it share its memory until they are written; on
          an npu, each is copied at once.
      - func: tensor_from_impl(void* impl) -> tensor
        doc: A handle from a c10::TensorImpl pointer, such as Python torch's Tensor._cdata. The handle is that pointer.
      - func: tensor_free(tensor self)
        infallible: true
        consumes: self
        doc: Gives up a handle. The tensor goes with its last reference.
      - func: tensor_ndim(tensor self) -> int32
        doc: The number of dimensions.
      - func: tensor_numel(tensor self) -> int
        doc: The number of elements.
      - func: tensor_is_contiguous(tensor self) -> bool
        doc: Whether the elements lie in row-major order with no gaps.
      - func: tensor_shape(tensor self, int* destination, int32 ndim)
        doc: Copies the sizes out. ndim is the room in destination and must equal ab_tensor_ndim.
      - func: tensor_strides(tensor self, int* destination, int32 ndim)
        doc: Copies the strides out, in elements. ndim is the room in destination and must equal ab_tensor_ndim.
      - func: tensor_dtype(tensor self) -> dtype
        doc: The type of the elements.
      - func: tensor_device(tensor self) -> device
        doc: The device that holds the elements.
      - func: tensor_layout(tensor self) -> layout
        doc: Whether the tensor is dense, or which kind of sparse.
      - func: tensor_nbytes(tensor self) -> size
        doc: Elements times element size.
      - func: tensor_held_bytes(tensor self) -> size
        infallible: true
        raw: true
        doc: The memory that the tensor keeps alive, for garbage collectors; 0 for NULL.
      - func: tensor_write_needs_lock(tensor self, bool values_only) -> bool
        infallible: true
        raw: true
        doc: >
          Whether writing to the tensor could crash a call on another thread, which may reach it or its storage by some
          other reference. values_only says that the write keeps its shape, storage and history. False for NULL.
      - func: tensor_data_ptr(tensor self) -> void*
        lends: true
        doc: The address of the first element, on the tensor's device.
      - func: tensor_storage(tensor self) -> storage
        doc: The memory that the tensor is a view of.
      - func: storage_nbytes(storage self) -> size
        doc: The size of the memory.
      - func: storage_free(storage self)
        infallible: true
        consumes: self
        doc: Gives up a handle. The memory stays while a tensor uses it.
      - func: tensor_to_dlpack(tensor self, bool versioned) -> void*
        doc: >
          Exports with no copy, as a DLManagedTensorVersioned or else a DLManagedTensor, whose deleter the consumer calls.
          The export keeps the storage alive, and the storage can no longer grow.
      - func: tensor_from_dlpack(void* managed, bool versioned) -> tensor
        consumes: managed
        doc: >
          Imports a DLManagedTensorVersioned or else a DLManagedTensor with no copy. On success, calling its deleter is
          no longer the caller's duty.
      - func: tensor_to_string(tensor self) -> string
        doc: The values, shape, dtype and device, for people to read. Of a large tensor, only the edges.
      - func: tensor_values_to_string(tensor self, int32 indent=0) -> string
        doc: The values alone, for a place that many columns into a line. "..." where there are none to read.
      - func: tensor_get_item(tensor self, int[] indices, tensor[] tensors) -> tensor
        raw: true
        doc: Python's self[indices], with four numbers for each index (see ab_index_kind). A view, unless a tensor indexes.
      - func: tensor_set_item(tensor self, int[] indices, tensor[] tensors, tensor value)
        raw: true
        doc: Python's self[indices] = value, with the indices of ab_tensor_get_item.
      - func: tensor_fill_item(tensor self, int[] indices, tensor[] tensors, scalar value)
        raw: true
        doc: Python's self[indices] = value for a number, with the indices of ab_tensor_get_item.

    Values:
      - func: value_from_none() -> value
        doc: None.
      - func: value_from_bool(bool flag) -> value
        doc: A truth value.
      - func: value_from_int(int number) -> value
        doc: A whole number.
      - func: value_from_float(float number) -> value
        doc: A floating-point number.
      - func: value_from_string(string text) -> value
        doc: A string.
      - func: value_from_tensor(tensor tensor) -> value
        doc: A reference to the tensor.
      - func: value_from_list(value[] items) -> value
        doc: A list. Values nest up to AB_DEEPEST_VALUE deep.
      - func: value_from_tuple(value[] items) -> value
        doc: A tuple.
      - func: value_from_dict(value[] keys, value[] items) -> value
        doc: A dict that keeps its order. Its keys are distinct strings, numbers, None or tuples of those.
      - func: value_from_tensors(string[] names, tensor[] tensors) -> value
        doc: A dict of tensors by name, as a model's weights are.
      - func: value_get_kind(value self) -> value_kind
        doc: What the value holds.
      - func: value_as_bool(value self) -> bool
        doc: The truth value that it holds.
      - func: value_as_int(value self) -> int
        doc: The whole number that it holds.
      - func: value_as_float(value self) -> float
        doc: The number that it holds, whole or not.
      - func: value_as_string(value self) -> string
        doc: The string that it holds.
      - func: value_as_tensor(value self) -> tensor
        doc: The tensor that it holds.
      - func: value_type_name(value self) -> string
        doc: The class that an opaque value stands for, such as "argparse.Namespace".
      - func: value_items(value self) -> value[]
        doc: The items of a list or tuple, or those of a dict in the order of its keys.
      - func: value_keys(value self) -> value[]
        doc: The keys of a dict.
      - func: value_get(value self, string key) -> value
        doc: The item of a dict under a string.
      - func: value_tensors(value self) -> (string[] names, tensor[] tensors)
        doc: Every tensor in the tree, each named by the keys and positions that lead to it, joined with dots.
      - func: value_to_string(value self) -> string
        doc: The tree for people to read, with each tensor's shape and dtype in its place.
      - func: value_free(value self)
        infallible: true
        consumes: self
        doc: Gives up a handle.

    Weights:
      - func: weights_load(string path, device device=cpu) -> value
        doc: >
          Reads a safetensors file, the index of a sharded model, what torch.save wrote, a libtorch archive (.ot), or
          NumPy's .npy or .npz, whichever the contents show it to be. The tensors have memory of their own, and no code
          from the file is run.
      - func: weights_load_mapped(string path, device device=cpu) -> value
        doc: >
          As ab_weights_load, but tensors on the CPU are private mappings of the file, read when first touched. Nothing
          may write over the file while they live.
      - func: weights_load_bytes(const void* data, size nbytes, device device=cpu) -> value
        doc: As ab_weights_load, from the bytes of a file. They are not needed once the call has returned.
      - func: weights_metadata(string path) -> value
        doc: The metadata of a safetensors file or of a sharded model's index, as a dict.
      - func: weights_save(string path, value contents, value? metadata=None, int? max_shard_bytes=None)
        doc: >
          Writes a file whole or not at all, in the format that its suffix names. ".safetensors" takes a dict of tensors,
          and a dict of strings as metadata; ".safetensors.index.json" the same, in shards of 5 GB unless told
          otherwise; ".pt", ".pth", ".pth.tar", ".bin" and ".ckpt" any value, for torch.load; ".npy" a tensor; ".npz" a
          dict of tensors.
      - func: weights_save_bytes(value contents, string suffix, value? metadata=None) -> tensor
        doc: The bytes that ab_weights_save would write to one file with this suffix, as a uint8 tensor on the CPU.

    Closures:
      - func: closure_new(callback function, void* context, release release) -> closure
        doc: A closure that calls function with context. release may be NULL, and is called even if this call fails.
      - func: closure_free(closure self)
        infallible: true
        consumes: self
        doc: Gives up a handle. The closure lives while a hook, a graph or the library holds it.
      - func: call_gradients(call self) -> tensor?[]
        doc: The gradient of each output of a custom function, or the one gradient that a hook is given.
      - func: call_saved(call self) -> tensor?[]
        doc: The tensors that a custom function saved.
      - func: call_needs_gradient(call self) -> bool[]
        doc: For each input of a custom function, whether its gradient is wanted.
      - func: call_message(call self) -> string
        doc: The text of a warning.
      - func: call_set_results(call self, tensor?[] gradients)
        doc: Gives the gradient of each input of a custom function, or the one with which a hook replaces its own.
      - func: call_fail(call self, error_kind kind, string message, uint64 token=0)
        doc: Has the library function that led to this call return an error, once the closure has returned.
      - func: call_free(call self)
        infallible: true
        consumes: self
        doc: Gives up a handle. A call is empty once its closure has returned.
      - func: set_warning_handler(warning_handler? handler)
        closure_handles: true
        doc: >
          Sends libtorch's warnings to a closure, whichever thread calls the library; with none, to standard error again.

    Autograd:
      - func: tensor_requires_grad(tensor self) -> bool
        doc: Whether gradients flow to the tensor.
      - func: tensor_set_requires_grad(tensor self, bool requires_grad)
        doc: Sets whether gradients flow to a leaf.
      - func: tensor_backward(tensor self, tensor? gradient, bool retain_graph=False, bool create_graph=False)
        doc: >
          Adds to the gradients of the leaves, on the calling thread. A tensor of one element needs no gradient.
          create_graph implies retain_graph.
      - func: tensor_grad(tensor self) -> tensor?
        doc: The gradient that backward passes have added up, if there is one.
      - func: tensor_set_grad(tensor self, tensor? gradient)
        doc: Replaces the gradient, or clears it if given none.
      - func: >
          autograd_grad(tensor[] outputs, tensor[] inputs, tensor?[]? gradients, bool retain_graph=False,
          bool create_graph=False, bool allow_unused=False) -> tensor?[]
        doc: >
          The gradient of outputs for each input, leaving the stored gradients alone. With allow_unused, an input that
          was not used gets none. create_graph implies retain_graph.
      - func: tensor_register_hook(tensor self, gradient_hook hook) -> int
        closure_handles: true
        doc: Has the closure called with each gradient of the tensor, which it may replace. Returns the hook's number.
      - func: tensor_remove_hook(tensor self, int hook)
        doc: Removes a hook by its number, which no other hook ever has. Removing it again does nothing.
      - func: hook_remove(int hook)
        raw: true
        doc: As ab_tensor_remove_hook, for a caller that must not keep the tensor alive.
      - func: tensor_held_closures(tensor self, callback function, int references=1) -> int[]
        raw: true
        doc: >
          For collectors that free cycles: the addresses of the contexts of those closures that call function, and that
          only this tensor keeps alive. It is empty unless the tensor has exactly that many references.
      - func: >
          autograd_function(tensor[] inputs, tensor[] outputs, custom_backward backward, tensor?[] saved=[],
          tensor[] dirty=[], tensor[] non_differentiable=[]) -> tensor[]
        closure_handles: true
        doc: >
          Declares that outputs were computed from inputs, with grad mode off, and returns them with backward as their
          derivative. saved is what backward needs, and dirty the inputs that were changed in place. For a second
          derivative, save inputs and outputs rather than what lies between them.
      - func: grad_enabled() -> bool
        infallible: true
        thread: true
        doc: Whether operators record what a backward pass needs.
      - func: set_grad_enabled(bool enabled)
        infallible: true
        thread: true
        doc: Turns grad mode on or off.
      - func: inference_enabled() -> bool
        infallible: true
        thread: true
        doc: Whether inference mode is on.
      - func: set_inference_enabled(bool enabled)
        infallible: true
        thread: true
        doc: Enters inference mode, which turns grad mode off, or leaves it, which turns grad mode on.

    Switches:
      - func: use_deterministic_algorithms(bool enabled, bool warn_only=False)
        doc: Has every operator use an algorithm that repeats its results, and fail, or else warn, if it has none.
      - func: deterministic_algorithms() -> (bool enabled, bool warn_only)
        doc: What ab_use_deterministic_algorithms last set.
      - func: set_float32_matmul_precision(string precision)
        doc: '"highest" computes float32 products in float32. "high" allows TF32, and "medium" bfloat16.'
      - func: get_float32_matmul_precision() -> string
        doc: What ab_set_float32_matmul_precision last set.
      - func: set_backend_flag(backend_flag flag, bool enabled)
        doc: Sets one of cuDNN's or cuBLAS's switches.
      - func: get_backend_flag(backend_flag flag) -> bool
        doc: One of cuDNN's or cuBLAS's switches.
      - func: set_detect_anomaly(bool enabled, bool check_nan=True)
        doc: >
          Has a failed backward pass warn of where the forward operator was called. With check_nan, a derivative that
          gives NaN is such a failure. It slows every thread.
      - func: get_detect_anomaly() -> (bool enabled, bool check_nan)
        doc: What ab_set_detect_anomaly last set.

    The profiler:
      - func: profiler_run(host_function function, bool record_shapes=False, bool profile_memory=False) -> profile
        doc: >
          Calls the function, and times the operators that it calls on this thread. The options add the shapes of their
          inputs, and each allocation, to the trace. One profiler can run at a time.
      - func: profiler_start(bool record_shapes=False, bool profile_memory=False)
        thread: true
        doc: As ab_profiler_run, for what this thread does until it calls ab_profiler_stop.
      - func: profiler_stop() -> profile
        thread: true
        doc: Stops the profiler that this thread started.
      - func: profile_table(profile self, int row_limit=30) -> string
        doc: Each operator's calls and time, longest first, for people to read. A limit of -1 shows all.
      - func: profile_rows(profile self) -> value
        doc: >
          The same as a list of dicts, with "name", "calls", "self_seconds", "total_seconds" and "device_seconds". Self
          time leaves out the operators that one called.
      - func: profile_export_chrome_trace(profile self, string path)
        doc: Writes every call as JSON for Perfetto or chrome://tracing, whole or not at all.
      - func: profile_free(profile self)
        infallible: true
        consumes: self
        doc: Gives up a handle.

    Several processes:
      - func: >
          process_group_new(string backend="gloo", float timeout=1800.0, int? rank=None, int? world_size=None,
          string? address=None, int? port=None) -> process_group
        doc: >
          Waits for the other ranks, and connects to them with "gloo" or "nccl". What is not given comes from torchrun's
          RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT; with no address, all stays on loopback. The timeout, in seconds,
          is also that of each later exchange.
      - func: process_group_rank(process_group self) -> int
        doc: This process's number, from 0.
      - func: process_group_local_rank(process_group self) -> int
        doc: This process's number among the ranks of its machine, by which it chooses its device.
      - func: process_group_world_size(process_group self) -> int
        doc: How many ranks there are.
      - func: process_group_backend(process_group self) -> string
        doc: '"gloo" or "nccl".'
      - func: process_group_barrier(process_group self)
        doc: Returns once every rank has called it. The results of earlier collectives have then been written.
      - func: >
          process_group_all_reduce(process_group self, tensor tensor, reduce_op op=sum, bool async_op=False) -> work
        doc: >
          Combines the ranks' tensors, and writes the result into each. Like every exchange, it has read its inputs when
          it returns, and has written its results too unless async_op is set: then ab_work_wait writes them.
      - func: >
          process_group_reduce(process_group self, tensor tensor, int dst, reduce_op op=sum, bool async_op=False) -> work
        doc: Combines the ranks' tensors, and writes the result into that of rank dst.
      - func: process_group_broadcast(process_group self, tensor tensor, int src, bool async_op=False) -> work
        doc: Copies the tensor of rank src into that of every other rank.
      - func: process_group_all_gather(process_group self, tensor[] outputs, tensor input, bool async_op=False) -> work
        doc: Copies each rank's input into that rank's place in the outputs of all.
      - func: >
          process_group_gather(process_group self, tensor[] outputs, tensor input, int dst, bool async_op=False) -> work
        doc: Copies each rank's input into the outputs of rank dst. The other ranks give no outputs.
      - func: >
          process_group_scatter(process_group self, tensor output, tensor[] inputs, int src, bool async_op=False) -> work
        doc: Gives each rank its own of the inputs of rank src. The other ranks give no inputs.
      - func: >
          process_group_reduce_scatter(process_group self, tensor output, tensor[] inputs, reduce_op op=sum,
          bool async_op=False) -> work
        doc: Gives each rank the combination of the inputs that all ranks have in its place.
      - func: >
          process_group_all_to_all(process_group self, tensor[] outputs, tensor[] inputs, bool async_op=False) -> work
        doc: Sends each rank its own of the inputs, and receives an output from each. Their sizes may differ.
      - func: process_group_send(process_group self, tensor tensor, int dst, int tag=0, bool async_op=False) -> work
        doc: Sends the tensor to rank dst, which receives it with the same tag. Messages of one tag keep their order.
      - func: process_group_recv(process_group self, tensor tensor, int src, int tag=0, bool async_op=False) -> work
        doc: Fills the tensor with a message from rank src, which must have its dtype and as many elements.
      - func: process_group_destroy(process_group self)
        doc: Waits for the exchanges that nobody has waited for, reports their first error, and disconnects.
      - func: process_group_free(process_group self)
        infallible: true
        consumes: self
        doc: Gives up a handle. The group stays while a data_parallel uses it.
      - func: work_wait(work self)
        doc: Waits until the exchange is over, and writes its results. One that fails writes nothing.
      - func: work_is_completed(work self) -> bool
        doc: As ab_work_wait if the exchange is over; otherwise returns false at once.
      - func: work_free(work self)
        infallible: true
        consumes: self
        doc: Gives up a handle. The exchange goes on.
      - func: data_parallel_new(process_group group, tensor[] parameters, float bucket_cap_mb=25.0) -> data_parallel
        doc: >
          Copies rank 0's parameters to the other ranks. From now on, each backward pass that reaches one of them averages
          the gradients of all, in buckets of about this size, while it runs.
      - func: data_parallel_set_sync_enabled(data_parallel self, bool enabled)
        doc: While this is off, gradients add up on each rank. The next pass with it on averages the sums.
      - func: data_parallel_sync_enabled(data_parallel self) -> bool
        doc: Whether a backward pass averages the gradients.
      - func: data_parallel_remove(data_parallel self)
        doc: Ends the averaging for good.
      - func: data_parallel_free(data_parallel self)
        infallible: true
        consumes: self
        doc: Gives up a handle. The averaging goes on while the parameters live.

    Autocast:
      - func: autocast_get(device device) -> (bool enabled, dtype dtype)
        thread: true
        doc: Whether operators on this type of device run in lower precision where that is safe, and in which.
      - func: autocast_set(device device, bool enabled, dtype? dtype=None)
        thread: true
        doc: Turns autocast on or off for a type of device, and changes its dtype if given one. No cast is cached.

    Optimisers:
      - func: >
          optimizer_sgd(tensor[] parameters, float lr=0.001, float momentum=0.0, float dampening=0.0,
          float weight_decay=0.0, bool nesterov=False, bool maximize=False) -> optimizer
        doc: Stochastic gradient descent, as torch.optim.SGD.
      - func: >
          optimizer_adam(tensor[] parameters, float lr=0.001, float beta1=0.9, float beta2=0.999, float eps=1e-08,
          float weight_decay=0.0, bool amsgrad=False, bool maximize=False, bool decoupled_weight_decay=False) -> optimizer
        doc: Adam, as torch.optim.Adam.
      - func: >
          optimizer_adamw(tensor[] parameters, float lr=0.001, float beta1=0.9, float beta2=0.999, float eps=1e-08,
          float weight_decay=0.01, bool amsgrad=False, bool maximize=False) -> optimizer
        doc: Adam with decoupled weight decay, as torch.optim.AdamW.
      - func: >
          optimizer_rmsprop(tensor[] parameters, float lr=0.01, float alpha=0.99, float eps=1e-08,
          float weight_decay=0.0, float momentum=0.0, bool centered=False, bool maximize=False) -> optimizer
        doc: RMSprop, as torch.optim.RMSprop.
      - func: optimizer_new(string name, value defaults) -> optimizer
        raw: true
        doc: SGD, Adam, AdamW or RMSprop with no groups yet. The defaults are a dict of its options in torch.optim's form.
      - func: optimizer_add_group(optimizer self, tensor[] parameters) -> int
        doc: Adds a group of parameters with the options that the optimiser was made with, and returns its number.
      - func: optimizer_add_group_with(optimizer self, tensor[] parameters, value entries) -> int
        doc: As ab_optimizer_add_group, with entries as ab_optimizer_update_group takes. If one is refused, no group is added.
      - func: optimizer_group_count(optimizer self) -> int
        doc: How many groups there are. The parameters that the optimiser was made with are group 0.
      - func: optimizer_parameters(optimizer self, int? group=None) -> tensor[]
        doc: The parameters of one group, or of all.
      - func: optimizer_option(optimizer self, string name, int group=0) -> float
        doc: A group's option, by the name of the constructor's argument. A truth value is 0 or 1.
      - func: optimizer_set_option(optimizer self, string name, float number, int? group=None)
        doc: Sets an option of one group, or of all.
      - func: optimizer_group(optimizer self, int group=0) -> value
        doc: A group as torch.optim's dict without its parameters, which has its options and any other keys it was given.
      - func: optimizer_update_group(optimizer self, value entries, int? group=None)
        doc: >
          Sets several keys of one group, or of all, from a dict in torch.optim's form. A key that is no option is kept,
          and saved with the state. If an entry is refused, nothing changes.
      - func: optimizer_remove_key(optimizer self, string key, int group=0)
        doc: Removes a key that is no option from a group.
      - func: optimizer_parameter_state(optimizer self, tensor parameter) -> value
        doc: A dict of the tensors that the optimiser keeps for one parameter. They are its own, not copies.
      - func: optimizer_set_parameter_state(optimizer self, tensor parameter, value state)
        doc: Replaces one parameter's state. With an empty dict, the parameter starts afresh at the next step.
      - func: optimizer_lr(optimizer self, int group=0) -> float
        doc: A group's learning rate.
      - func: optimizer_set_lr(optimizer self, float lr, int? group=None)
        doc: Sets the learning rate of one group, or of all.
      - func: optimizer_step(optimizer self)
        doc: Updates each parameter that has a gradient.
      - func: optimizer_zero_grad(optimizer self, bool set_to_none=True)
        doc: Drops the gradients, or fills them with zeros.
      - func: optimizer_state_dict(optimizer self) -> value
        doc: A copy of the options and the state, on the CPU and in torch.optim's form.
      - func: optimizer_load_state_dict(optimizer self, value state)
        doc: Resumes from a state, ours or torch.optim's. One that does not fit changes nothing.
      - func: optimizer_free(optimizer self)
        infallible: true
        consumes: self
        doc: Gives up a handle.
      - func: >
          clip_grad_norm(tensor[] parameters, float max_norm, float norm_type=2.0, bool error_if_nonfinite=False)
          -> tensor
        doc: Scales the gradients so that their joint norm is at most max_norm, and returns the norm that they had.
      - func: clip_grad_value(tensor[] parameters, float clip_value)
        doc: Clamps each element of the gradients to clip_value on either side of zero.
      - func: >
          scaler_new(float init_scale=65536.0, float growth_factor=2.0, float backoff_factor=0.5,
          int growth_interval=2000) -> scaler
        doc: A scaler whose factor shrinks at an overflow, and grows after growth_interval steps without one.
      - func: scaler_scale(scaler self, tensor loss) -> tensor
        doc: The loss times the factor.
      - func: scaler_unscale(scaler self, optimizer optimizer)
        doc: Divides the optimiser's gradients by the factor now, so that they can be clipped before the step.
      - func: scaler_step(scaler self, optimizer optimizer) -> bool
        doc: Unscales the gradients unless that is done, and steps if all are finite. Returns whether it stepped.
      - func: scaler_begin_step(scaler self, optimizer optimizer) -> bool
        raw: true
        doc: As ab_scaler_step, but leaves the step to the caller. Returns whether to take it.
      - func: scaler_update(scaler self, float? new_scale=None)
        doc: Ends an iteration, and adjusts the factor or sets it.
      - func: scaler_get_scale(scaler self) -> float
        doc: The current factor.
      - func: scaler_state_dict(scaler self) -> value
        doc: The factor and the settings, in torch.amp.GradScaler's form.
      - func: scaler_load_state_dict(scaler self, value state)
        doc: Resumes from a state, ours or torch's.
      - func: scaler_free(scaler self)
        infallible: true
        consumes: self
        doc: Gives up a handle.

    Layers:
      - func: layer_new(string[] names, layer[] children, forward_pass forward) -> layer
        doc: A layer of your own, with a name for each child. The function may hold the children, but not the layer.
      - func: layer_new_multi(string[] names, layer[] children, list_forward_pass forward) -> layer
        doc: As ab_layer_new, for a layer that takes and gives any number of tensors.
      - func: layer_sequential(layer[] layers, string[]? names=None) -> layer
        doc: Gives each layer the results of the one before it. Without names, they are called "0", "1" and so on.
      - func: layer_set_parameter(layer self, string name, tensor? parameter, bool requires_grad=True)
        doc: >
          Adds or replaces a parameter, or removes it if given none. The tensor itself is used, so it must be a leaf, and
          its requires_grad is set.
      - func: layer_set_buffer(layer self, string name, tensor? buffer, bool persistent=True)
        doc: Adds, replaces or removes a tensor that is not trained. One that is not persistent is in no state dict.
      - func: layer_set_child(layer self, string name, layer? child)
        doc: Adds or replaces a child, or removes it if given none.
      - func: layer_forward(layer self, tensor input) -> tensor
        doc: Calls the layer with one tensor, and gives its first result.
      - func: layer_run(layer self, tensor[] inputs) -> tensor[]
        doc: >
          Calls the layer and gives all its results. An LSTM takes [input] or [input, h, c] and gives [output, h, c]; a
          GRU has no c.
      - func: >
          layer_attend(layer self, tensor query, tensor key, tensor value, tensor? key_padding_mask=None,
          bool need_weights=True, tensor? attn_mask=None, bool average_attn_weights=True, bool is_causal=False)
          -> (tensor output, tensor? weights)
        doc: Calls a multi-head attention. True in a mask hides that position, and is_causal needs no mask.
      - func: >
          layer_encode(layer self, tensor src, tensor? src_mask=None, tensor? src_key_padding_mask=None,
          bool is_causal=False) -> tensor
        doc: Calls a transformer encoder, or one of its layers, with masks as ab_layer_attend takes them.
      - func: >
          layer_decode(layer self, tensor tgt, tensor memory, tensor? tgt_mask=None, tensor? memory_mask=None,
          tensor? tgt_key_padding_mask=None, tensor? memory_key_padding_mask=None, bool tgt_is_causal=False,
          bool memory_is_causal=False) -> tensor
        doc: Calls a transformer decoder, or one of its layers, with masks as ab_layer_attend takes them.
      - func: layer_parameter_names(layer self) -> string[]
        doc: The names of ab_layer_parameters, such as "block.0.weight".
      - func: layer_parameters(layer self) -> tensor[]
        doc: The parameters of the layer and of all below it, not copies. A tied one comes once.
      - func: layer_buffer_names(layer self) -> string[]
        doc: The names of ab_layer_buffers.
      - func: layer_buffers(layer self) -> tensor[]
        doc: The buffers of the layer and of all below it, such as running statistics, and not copies of them.
      - func: layer_weight(layer self, string name) -> tensor
        doc: A parameter or buffer by its dotted name.
      - func: layer_child_names(layer self) -> string[]
        doc: The names of the layer's own children.
      - func: layer_child(layer self, string name) -> layer
        doc: A layer below this one, by its dotted name.
      - func: layer_state_dict(layer self) -> value
        doc: A dict of the parameters and persistent buffers under torch's names. They share the layer's memory.
      - func: layer_load_state_dict(layer self, value state)
        doc: >
          Copies a dict of tensors into the layer. If any is missing, left over or of the wrong shape, the error names
          them all and nothing changes.
      - func: layer_load_matching(layer self, value state) -> (string[] missing, string[] unexpected)
        doc: As ab_layer_load_state_dict, but returns the names that only one side has. A wrong shape is still an error.
      - func: layer_train(layer self, bool mode=True)
        doc: Puts the layer and all below it in training mode, in which they start, or takes them out of it.
      - func: layer_eval(layer self)
        doc: Takes the layer and all below it out of training mode.
      - func: layer_set_training(layer self, bool mode)
        raw: true
        doc: As ab_layer_train, but leaves the children as they are.
      - func: layer_is_training(layer self) -> bool
        doc: Whether the layer is in training mode.
      - func: layer_to(layer self, device? device=None, dtype? dtype=None)
        doc: >
          Moves the parameters, their gradients and the buffers, all or none. They stay the same tensors. The dtype
          applies to those that hold floating-point or complex numbers.
      - func: layer_to_string(layer self) -> string
        doc: The tree of layers with the shapes of their parameters, for people to read.
      - func: layer_retain(layer self) -> layer
        doc: Another handle to the same layer, to be freed by itself.
      - func: layer_free(layer self)
        infallible: true
        consumes: self
        doc: Gives up a handle. The layer lives while another has it as a child.

    The layers of torch.nn:
      - func: layer_linear(int in_features, int out_features, bool bias=True) -> layer
        doc: torch.nn.Linear.
      - func: >
          layer_embedding(int num_embeddings, int embedding_dim, int? padding_idx=None, float? max_norm=None,
          float norm_type=2.0, bool scale_grad_by_freq=False, bool sparse=False) -> layer
        doc: torch.nn.Embedding.
      - func: >
          layer_conv(int in_channels, int out_channels, int[] kernel_size, int[] stride=[1], int[] padding=[0],
          int[] dilation=[1], int groups=1, bool bias=True, string padding_mode="zeros", bool same_padding=False) -> layer
        doc: >
          torch.nn.Conv1d, Conv2d or Conv3d, by the length of kernel_size. In the other lists, one number serves every
          dimension. same_padding is torch's padding="same".
      - func: >
          layer_conv_transpose(int in_channels, int out_channels, int[] kernel_size, int[] stride=[1], int[] padding=[0],
          int[] output_padding=[0], int groups=1, bool bias=True, int[] dilation=[1]) -> layer
        doc: torch.nn.ConvTranspose1d, 2d or 3d, by the length of kernel_size.
      - func: >
          layer_batch_norm(int num_features, float eps=1e-05, float? momentum=0.1, bool affine=True,
          bool track_running_stats=True, bool bias=True) -> layer
        doc: torch.nn.BatchNorm1d, 2d and 3d. With no momentum, the running statistics are plain averages.
      - func: >
          layer_layer_norm(int[] normalized_shape, float eps=1e-05, bool elementwise_affine=True, bool bias=True) -> layer
        doc: torch.nn.LayerNorm.
      - func: layer_group_norm(int num_groups, int num_channels, float eps=1e-05, bool affine=True, bool bias=True) -> layer
        doc: torch.nn.GroupNorm.
      - func: layer_rms_norm(int[] normalized_shape, float? eps=None, bool elementwise_affine=True) -> layer
        doc: torch.nn.RMSNorm.
      - func: layer_dropout(float p=0.5, bool inplace=False) -> layer
        doc: torch.nn.Dropout.
      - func: layer_channel_dropout(int dimensions, float p=0.5, bool inplace=False) -> layer
        doc: torch.nn.Dropout1d, Dropout2d or Dropout3d.
      - func: >
          layer_max_pool(int[] kernel_size, int[]? stride=None, int[] padding=[0], int[] dilation=[1],
          bool return_indices=False, bool ceil_mode=False) -> layer
        doc: torch.nn.MaxPool1d, 2d or 3d, by the length of kernel_size.
      - func: >
          layer_avg_pool(int[] kernel_size, int[]? stride=None, int[] padding=[0], bool ceil_mode=False,
          bool count_include_pad=True, int? divisor_override=None) -> layer
        doc: torch.nn.AvgPool1d, 2d or 3d, by the length of kernel_size.
      - func: layer_adaptive_max_pool(int[] output_size, bool return_indices=False) -> layer
        doc: torch.nn.AdaptiveMaxPool1d, 2d or 3d, by the length of output_size. -1 keeps the input's size.
      - func: layer_adaptive_avg_pool(int[] output_size) -> layer
        doc: torch.nn.AdaptiveAvgPool1d, 2d or 3d, by the length of output_size. -1 keeps the input's size.
      - func: layer_flatten(int start_dim=1, int end_dim=-1) -> layer
        doc: torch.nn.Flatten.
      - func: layer_identity() -> layer
        doc: torch.nn.Identity.
      - func: layer_relu(bool inplace=False) -> layer
        doc: torch.nn.ReLU.
      - func: layer_relu6(bool inplace=False) -> layer
        doc: torch.nn.ReLU6.
      - func: layer_leaky_relu(float negative_slope=0.01, bool inplace=False) -> layer
        doc: torch.nn.LeakyReLU.
      - func: layer_prelu(int num_parameters=1, float init=0.25) -> layer
        doc: torch.nn.PReLU.
      - func: layer_elu(float alpha=1.0, bool inplace=False) -> layer
        doc: torch.nn.ELU.
      - func: layer_gelu(string approximate="none") -> layer
        doc: torch.nn.GELU.
      - func: layer_silu(bool inplace=False) -> layer
        doc: torch.nn.SiLU.
      - func: layer_mish(bool inplace=False) -> layer
        doc: torch.nn.Mish.
      - func: layer_hardswish(bool inplace=False) -> layer
        doc: torch.nn.Hardswish.
      - func: layer_hardsigmoid(bool inplace=False) -> layer
        doc: torch.nn.Hardsigmoid.
      - func: layer_sigmoid() -> layer
        doc: torch.nn.Sigmoid.
      - func: layer_tanh() -> layer
        doc: torch.nn.Tanh.
      - func: layer_softplus(float beta=1.0, float threshold=20.0) -> layer
        doc: torch.nn.Softplus.
      - func: layer_softmax(int dim) -> layer
        doc: torch.nn.Softmax.
      - func: layer_log_softmax(int dim) -> layer
        doc: torch.nn.LogSoftmax.
      - func: >
          layer_lstm(int input_size, int hidden_size, int num_layers=1, bool bias=True, bool batch_first=False,
          float dropout=0.0, bool bidirectional=False, int proj_size=0) -> layer
        doc: torch.nn.LSTM. ab_layer_run takes and gives its state.
      - func: >
          layer_gru(int input_size, int hidden_size, int num_layers=1, bool bias=True, bool batch_first=False,
          float dropout=0.0, bool bidirectional=False) -> layer
        doc: torch.nn.GRU. ab_layer_run takes and gives its state.
      - func: >
          layer_multihead_attention(int embed_dim, int num_heads, float dropout=0.0, bool bias=True,
          bool add_bias_kv=False, bool add_zero_attn=False, int? kdim=None, int? vdim=None, bool batch_first=False)
          -> layer
        doc: torch.nn.MultiheadAttention, for ab_layer_attend.
      - func: >
          layer_transformer_encoder_layer(int d_model, int nhead, int dim_feedforward=2048, float dropout=0.1,
          string activation="relu", float layer_norm_eps=1e-05, bool batch_first=False, bool norm_first=False,
          bool bias=True) -> layer
        doc: torch.nn.TransformerEncoderLayer, for ab_layer_encode. The activation is "relu" or "gelu".
      - func: >
          layer_transformer_decoder_layer(int d_model, int nhead, int dim_feedforward=2048, float dropout=0.1,
          string activation="relu", float layer_norm_eps=1e-05, bool batch_first=False, bool norm_first=False,
          bool bias=True) -> layer
        doc: torch.nn.TransformerDecoderLayer, for ab_layer_decode. The activation is "relu" or "gelu".
      - func: layer_transformer_encoder(layer[] layers, layer? norm=None) -> layer
        doc: torch.nn.TransformerEncoder over these encoder layers, which are not copied.
      - func: layer_transformer_decoder(layer[] layers, layer? norm=None) -> layer
        doc: torch.nn.TransformerDecoder over these decoder layers, which are not copied.

    Initialisers:
      - func: init_calculate_gain(string nonlinearity, float? param=None) -> float
        doc: The gain that suits a nonlinearity such as "relu" or "tanh". param is the slope of "leaky_relu".
      - func: init_constant(tensor tensor, scalar val)
        doc: Fills the tensor with one number. Like every initialiser, it works in place and autograd does not record it.
      - func: init_uniform(tensor tensor, float a=0.0, float b=1.0, generator? generator=None)
        doc: torch.nn.init.uniform_.
      - func: init_normal(tensor tensor, float mean=0.0, float std=1.0, generator? generator=None)
        doc: torch.nn.init.normal_.
      - func: >
          init_trunc_normal(tensor tensor, float mean=0.0, float std=1.0, float a=-2.0, float b=2.0,
          generator? generator=None)
        doc: Draws from a normal distribution that is cut off below a and above b, as torch.nn.init.trunc_normal_ does.
      - func: init_xavier_uniform(tensor tensor, float gain=1.0, generator? generator=None)
        doc: torch.nn.init.xavier_uniform_.
      - func: init_xavier_normal(tensor tensor, float gain=1.0, generator? generator=None)
        doc: torch.nn.init.xavier_normal_.
      - func: >
          init_kaiming_uniform(tensor tensor, float a=0.0, string mode="fan_in", string nonlinearity="leaky_relu",
          generator? generator=None)
        doc: torch.nn.init.kaiming_uniform_.
      - func: >
          init_kaiming_normal(tensor tensor, float a=0.0, string mode="fan_in", string nonlinearity="leaky_relu",
          generator? generator=None)
        doc: torch.nn.init.kaiming_normal_.
      - func: init_orthogonal(tensor tensor, float gain=1.0, generator? generator=None)
        doc: torch.nn.init.orthogonal_.
      - func: init_sparse(tensor tensor, float sparsity, float std=0.01, generator? generator=None)
        doc: torch.nn.init.sparse_.
      - func: init_eye(tensor tensor)
        doc: torch.nn.init.eye_.
      - func: init_dirac(tensor tensor, int groups=1)
        doc: torch.nn.init.dirac_.

    Schedules:
      - func: schedule_step_decay(optimizer optimizer, int step_size, float gamma=0.1) -> schedule
        doc: Multiplies the learning rates by gamma every step_size steps, as torch's StepLR.
      - func: schedule_exponential(optimizer optimizer, float gamma) -> schedule
        doc: Multiplies the learning rates by gamma at each step, as torch's ExponentialLR.
      - func: >
          schedule_linear(optimizer optimizer, float start_factor=0.3333333333333333, float end_factor=1.0,
          int total_iters=5) -> schedule
        doc: Moves a factor on the learning rates along a straight line, as torch's LinearLR.
      - func: schedule_cosine(optimizer optimizer, int t_max, float eta_min=0.0) -> schedule
        doc: Lowers the learning rates to eta_min along half a cosine of t_max steps, as torch's CosineAnnealingLR.
      - func: >
          schedule_one_cycle(optimizer optimizer, float[] max_lr, int total_steps, float pct_start=0.3,
          string anneal_strategy="cos", bool cycle_momentum=True, float[] base_momentum=[0.85],
          float[] max_momentum=[0.95], float div_factor=25.0, float final_div_factor=10000.0, bool three_phase=False)
          -> schedule
        doc: torch's OneCycleLR. Each list has a number for each group, or one for all.
      - func: >
          schedule_on_plateau(optimizer optimizer, string mode="min", float factor=0.1, int patience=10,
          float threshold=0.0001, string threshold_mode="rel", int cooldown=0, float[] min_lr=[0.0], float eps=1e-08)
          -> schedule
        doc: torch's ReduceLROnPlateau. min_lr has a number for each group, or one for all.
      - func: schedule_sequential(optimizer optimizer, schedule[] schedulers, int[] milestones) -> schedule
        doc: Follows one schedule after another, changing at each milestone, as torch's SequentialLR.
      - func: schedule_step(schedule self)
        doc: Sets the learning rates for the next step or epoch. Call it after the optimiser's step.
      - func: schedule_step_on(schedule self, float metric)
        doc: The step of a schedule on plateau, with the latest value of what it watches.
      - func: schedule_last_epoch(schedule self) -> int
        doc: How many steps the schedule has taken.
      - func: schedule_last_lr(schedule self) -> float[]
        doc: The learning rate that the schedule last left each group with.
      - func: schedule_state_dict(schedule self) -> value
        doc: The settings and the position, in the form of torch's schedule.
      - func: schedule_load_state_dict(schedule self, value state)
        doc: Resumes from a state, ours or torch's. One that does not fit changes nothing.
      - func: schedule_free(schedule self)
        infallible: true
        consumes: self
        doc: Gives up a handle.

    Batches:
      - func: >
          batches_new(tensor[] tensors, int batch_size, bool shuffle=False, bool drop_last=False,
          generator? generator=None, int rank=0, int world_size=1) -> batches
        doc: >
          Draws the order of one epoch, so make a new one for each. Of world_size processes, each gets as many rows as
          the others; to shuffle, they need generators in the same state. drop_last leaves out a last batch that is short.
      - func: batches_count(batches self) -> int
        doc: How many batches this rank has.
      - func: batches_get(batches self, int index) -> tensor[]
        doc: A copy of one batch's rows of each tensor, on that tensor's device.
      - func: batches_free(batches self)
        infallible: true
        consumes: self
        doc: Gives up a handle.

    Programs:
      - func: program_load(string path, device? device=None, bool allow_code=False) -> program
        doc: >
          Loads what torch.export.save wrote, an AOTInductor package or TorchScript, whichever the contents show it to
          be, onto a device or else where it was saved. The first runs no code from the file. The other two hold code
          and must be trusted; without allow_code they are refused.
      - func: program_load_mapped(string path, device? device=None, bool allow_code=False) -> program
        doc: >
          As ab_program_load, but an exported program's weights on the CPU are private mappings of the file. Nothing may
          write over the file while they or the program live.
      - func: >
          program_load_named(string path, string name, device? device=None, bool allow_code=False, bool mapped=False)
          -> program
        doc: As ab_program_load, or else ab_program_load_mapped, for one of the programs that ab_program_names lists.
      - func: >
          program_load_bytes(const void* data, size nbytes, string? name=None, device? device=None,
          bool allow_code=False) -> program
        doc: As ab_program_load, from the bytes of a file. They are not needed once the call has returned.
      - func: program_names(string path) -> string[]
        doc: The names of the programs in a .pt2 file, sorted. TorchScript has none.
      - func: program_names_in_bytes(const void* data, size nbytes) -> string[]
        doc: As ab_program_names, from the bytes of a file.
      - func: program_save(program self, string path)
        doc: Writes the program with its weights as they are now, whole or not at all, in the format that it came from.
      - func: program_run(program self, tensor[] inputs) -> tensor[]
        doc: >
          Calls the program with one tensor for each of its input names, and gives its results as one flat list. A number
          goes in and comes out as a tensor without dimensions; a result that is None is left out.
      - func: program_call(program self, value? args=None, value? kwargs=None) -> value
        doc: >
          Calls the program with a list or tuple of positional inputs and a dict of keyword inputs. The results are nested
          as the model returned them.
      - func: program_method_names(program self) -> string[]
        doc: The methods of a TorchScript module, sorted. The other kinds of program have none.
      - func: program_method(program self, string name) -> program
        doc: A program that calls this method of a TorchScript module in place of forward, and shares the module.
      - func: program_set_training(program self, bool training)
        doc: Puts a TorchScript module in training or evaluation mode, once the calls that are running have returned.
      - func: program_extra_files(program self) -> value
        doc: The extra files that were saved with the program, as a dict of uint8 tensors.
      - func: program_get_kind(program self) -> program_kind
        doc: What kind of file the program came from.
      - func: program_input_names(program self) -> string[]
        doc: The names of the inputs that ab_program_run takes, in its order.
      - func: program_describe(program self) -> string
        doc: The inputs, the results and the checks on sizes, for people to read.
      - func: program_signature(program self) -> value
        doc: >
          The same as a dict of four lists. "inputs" and "results" hold dicts with "name" and "type" and, where known,
          "dtype", "shape", "device", "value" and "keyword_only". "checks" holds conditions as strings; "unchecked" is empty.
      - func: program_operators(program self) -> string[]
        doc: The operators that the program calls, sorted. An AOTInductor package names none.
      - func: program_parameter_names(program self) -> string[]
        doc: The names of ab_program_parameters.
      - func: program_parameters(program self) -> tensor[]
        doc: The trainable weights themselves, not copies. A tied weight comes once.
      - func: program_buffer_names(program self) -> string[]
        doc: The names of ab_program_buffers.
      - func: program_buffers(program self) -> tensor[]
        doc: The weights that are not trained, such as running statistics, and not copies of them.
      - func: program_weight(program self, string name) -> tensor
        doc: A parameter, buffer or constant by any of its names.
      - func: program_free(program self)
        infallible: true
        consumes: self
        doc: Gives up a handle.

    Frozen programs:
      - func: program_freeze(program self) -> program
        doc: >
          A snapshot of an exported or recorded program, optimised for inference on its device. It has its own copy of
          the weights, takes the same inputs, and keeps no autograd history in any grad mode.
      - func: program_session(program self) -> program
        doc: >
          A frozen program that shares this one's weights, and has its own copy of the buffers that calls update, as
          they were at the freeze. Sessions run side by side, and may outlive the program.
      - func: program_optimizations(program self) -> value
        doc: A dict of the passes that changed a frozen program, in their order, with the number of changes by each.
      - func: program_profile(program self, value? args=None, value? kwargs=None) -> value
        doc: >
          Calls a frozen program once, as ab_program_call does. Gives a dict of the seconds that the host spent in each
          kernel or operator, longest first.

    Recording:
      - func: record_begin(tensor[] inputs, bool freeze_reads=False)
        thread: true
        doc: >
          Begins to record the operators that this thread calls, which still run. Other tensors that they use become
          weights. Reading a tensor's value is an error, unless freeze_reads allows what follows from it to be fixed.
      - func: record_begin_call(value? args=None, value? kwargs=None, bool freeze_reads=False)
        thread: true
        doc: As ab_record_begin, with nested and keyword inputs as ab_program_call takes them.
      - func: record_name(string name, tensor tensor)
        thread: true
        doc: Names a weight of the recording, or one of its inputs before an operator has used it.
      - func: record_end(tensor[] results) -> program
        thread: true
        doc: Ends the recording, even if it fails. The program shares its weights with the code that was recorded.
      - func: record_end_call(value results) -> program
        thread: true
        doc: As ab_record_end, with nested results.
      - func: record_cancel()
        infallible: true
        thread: true
        doc: Ends this thread's recording, if there is one, and keeps nothing.

    Random numbers:
      - func: manual_seed(uint64 seed)
        doc: Seeds the default generators of the CPU and of every device, without starting any.
      - func: generator_new(device device, uint64 seed) -> generator
        doc: A generator of its own for a device.
      - func: generator_default(device device) -> generator
        doc: The generator that operators use when given none.
      - func: generator_device(generator self) -> device
        doc: The device whose operators the generator serves.
      - func: generator_manual_seed(generator self, uint64 seed)
        doc: Starts the sequence of this seed.
      - func: generator_initial_seed(generator self) -> uint64
        doc: The seed that was last set.
      - func: generator_get_state(generator self) -> tensor
        doc: The state, as a uint8 tensor on the CPU.
      - func: generator_set_state(generator self, tensor state)
        doc: Returns to a state from ab_generator_get_state.
      - func: generator_get_offset(generator self) -> uint64
        doc: The position in the seed's sequence. CPU generators have none.
      - func: generator_set_offset(generator self, uint64 offset)
        doc: Moves to a position in the seed's sequence, a multiple of 4 on an npu.
      - func: generator_free(generator self)
        infallible: true
        consumes: self
        doc: Gives up a handle.

    Threads:
      - func: get_num_threads() -> int32
        doc: How many threads one operator may use.
      - func: set_num_threads(int32 count)
        doc: Sets how many threads one operator may use, whichever thread calls it.
      - func: get_num_interop_threads() -> int32
        doc: The size of the pool that runs operators side by side.
      - func: set_num_interop_threads(int32 count)
        doc: Sets the size of the pool that runs operators side by side, which can be done only once.
      - func: thread_state_save() -> thread_state
        thread: true
        doc: >
          Copies grad mode, inference mode, autocast, and the current devices and streams, for runtimes that move a task to
          another thread.
      - func: thread_state_restore(thread_state state)
        thread: true
        doc: Gives the calling thread a saved state, which can be restored any number of times.
      - func: thread_state_free(thread_state state)
        infallible: true
        consumes: state
        doc: Frees a saved state.

atenbind_npu.h:
  doc: |
    What only the simulated NPU has: its checks, its memory model's controls, updates of graphs, and the timeline.

    A `device` is an index from 0, or -1 for the calling thread's current device. A NULL `stream` is the current stream
    of the current device, unless a comment says otherwise. All functions but those that set hooks and locations return
    AB_ERROR_UNAVAILABLE if another backend holds PrivateUse1. Only those that make something register the simulator
    with PyTorch.
  simulator: true
  namespaces: [npu, atb]
  callbacks:
    - func: npu_locator(void* context)
      doc: Called on the issuing thread before each operator or allocation, to call ab_npu_set_location.
  functions:
    Devices:
      - func: npu_set_activation_hook(host_function hook)
        raw: true
        doc: >
          Has the closure called when the backend has been registered, or now if it already is, so that a frontend can
          load its support for the device on first use. Every thread that uses the device calls it, until one call has
          succeeded. It must not use the device itself.
      - func: npu_device_properties(int32 device=-1) -> string
        doc: >
          A JSON object: name, total_memory, cube_core_num, vector_core_num, multi_processor_count, L2_cache_size, uuid,
          soc_version and physical_index.
      - func: npu_utilization(int32 device=-1) -> int32
        doc: The percentage of virtual time for which the device was busy since the previous call.

    Settings:
      - func: npu_environment() -> string
        doc: A JSON object of the environment variables that the simulator reads, by name, with the values in effect.
      - func: npu_reconfigure()
        doc: >
          Reads the simulator's environment variables again, for a frontend that registers the backend before its user
          has set them. An error if they have changed and device memory has been allocated. No other thread may be using
          the backend meanwhile.
      - func: npu_race_mode() -> npu_check_mode
        doc: What a race does. The first value comes from ATENBIND_NPU_RACES, and is an error without it.
      - func: npu_set_race_mode(npu_check_mode mode)
        doc: Sets what a race does.
      - func: npu_race_count() -> int
        doc: Races found so far, whether they were errors or warnings.
      - func: npu_sync_debug_mode() -> npu_check_mode
        doc: What an operation that makes the host wait for a stream does. Off at first.
      - func: npu_set_sync_debug_mode(npu_check_mode mode)
        doc: Sets what an operation that makes the host wait for a stream does.
      - func: npu_limit_mode() -> npu_check_mode
        doc: What exceeding a real card's limits does. The first value comes from ATENBIND_NPU_LIMITS, or is a warning.
      - func: npu_set_limit_mode(npu_check_mode mode)
        doc: Sets what exceeding a real card's limits does.
      - func: npu_report_limit(string subject, string detail)
        doc: Reports that subject exceeds a card's limit, as the limit mode says, for layers with checks of their own.
      - func: npu_account(bool clear=False) -> string
        doc: >
          A JSON object of the races, limits, CPU fallbacks, guessed behaviour and operators with unknown limits met so far,
          of the lines that held the peaks of a run without values, and of each device's peak
          memory. With clear, the count starts afresh.
      - func: npu_settle(bool abandon=True) -> string
        doc: >
          Waits for every device and forgets every hazard, so that later work starts clean. Gives the hazards as a JSON
          array of messages. With abandon it first drops open captures and held work.
      - func: npu_set_location(string? file, int32 line, string? function=None)
        thread: true
        doc: Names the line of the user's program that messages give for this thread's later device work, or none.
      - func: npu_set_locator(npu_locator locator, void* context)
        doc: >
          Installs the locator, or removes it if given NULL. Works before the backend is registered, and returns once no
          call of the old one is running.
      - func: npu_supports_inf_nan() -> bool
        doc: True when results follow IEEE; false when they saturate (INF_NAN_MODE_FORCE_DISABLE=1).
      - func: npu_overflow_flag(int32 device=-1) -> bool
        doc: Whether a result has saturated since the flag was cleared. An error in IEEE mode.
      - func: npu_clear_overflow_flag(int32 device=-1)
        doc: Forgets that a result has saturated.

    Storage formats:
      - func: npu_allow_internal_format() -> bool
        doc: Whether tensors may take the device's own formats, as torch.npu.config.allow_internal_format. Off at first.
      - func: npu_set_allow_internal_format(bool allow)
        doc: Sets whether tensors may take the device's own formats.
      - func: npu_storage_sizes(tensor self) -> int[]
        doc: The padded shape of a device tensor's storage.

    Memory:
      - func: npu_memory_summary(int32 device=-1, bool abbreviated=False) -> string
        doc: The table that torch.npu.memory_summary returns.
      - func: npu_memory_snapshot() -> string
        doc: >
          A JSON array of every device's segments, as torch.npu.memory_snapshot gives them: device, address, total_size,
          allocated_size, active_size, requested_size, stream, segment_type, segment_pool_id, is_expandable, and blocks
          of address, size, requested_size and state. Addresses are the model's, not pointers.
      - func: npu_record_memory_history(bool enabled, int max_entries)
        doc: Starts or stops keeping the allocator's latest actions. Starting drops the earlier ones.
      - func: npu_memory_history() -> string
        doc: A JSON object of segments and device_traces, as torch's memory viewer reads it once pickled.
      - func: npu_memory_fraction(int32 device=-1) -> float
        doc: The share of the device's memory that this process may reserve.
      - func: npu_set_memory_fraction(float fraction, int32 device=-1)
        doc: Limits the share of the device's memory that this process may reserve.
      - func: npu_set_memory_capacity(int nbytes, int32 device=-1)
        doc: Changes the capacity that ATENBIND_NPU_MEMORY set. An error if more than that is reserved.
      - func: npu_set_allocator_settings(string settings)
        doc: >
          Applies options in the form of PYTORCH_NPU_ALLOC_CONF to later allocations. Options left out return to default.
      - func: npu_raw_alloc(int nbytes, stream? stream) -> void*
        doc: Memory from the caching allocator, for use on the stream. NULL for 0 bytes.
      - func: npu_raw_delete(void* pointer)
        consumes: pointer
        doc: Returns memory from ab_npu_raw_alloc.
      - func: npu_borrow_memory(void* address, int nbytes) -> tensor
        doc: A uint8 tensor over bytes of a live npu tensor. It does not keep that tensor's block allocated.
      - func: npu_erase_stream(tensor self, stream stream)
        doc: Undoes aten::record_stream for one stream.
      - func: npu_pool_retain(int pool)
        doc: Holds a pool, as a graph does. While anything holds it, a pool keeps its free memory to itself.
      - func: npu_pool_release(int pool)
        doc: Undoes one ab_npu_pool_retain.
      - func: npu_pool_use_count(int pool) -> int
        doc: How many graphs and callers hold the pool.
      - func: npu_pool_begin(int pool, int32 device=-1)
        thread: true
        doc: Takes the calling thread's allocations on the device from the pool, until ab_npu_pool_end. These nest.
      - func: npu_pool_end(int pool, int32 device=-1)
        thread: true
        doc: Ends what ab_npu_pool_begin began.

    Streams:
      - func: stream_sync_launch(int32 device=-1) -> stream
        doc: The next of the device's 4 SyncLaunchStreams.
      - func: stream_launch_host_function(stream stream, host_function function)
        closure_handles: true
        doc: Calls the closure in its place among the stream's work, and at each replay if that is being captured.

    Events:
      - func: event_reset(event event, stream? stream)
        doc: Clears an external event.
      - func: event_recorded_time(event event) -> int
        doc: Virtual microseconds since the backend started; the host waits for the event.

    Graphs:
      - func: graph_describe(graph graph) -> string
        doc: The captured nodes as a JSON array, for NPUGraph.debug_dump.
      - func: graph_task_group_begin(stream? stream)
        doc: The operators captured from here to ab_graph_task_group_end form a task group.
      - func: graph_task_group_end(stream? stream) -> int
        doc: Ends a task group. Its id holds until the graph is reset or freed.
      - func: graph_task_update_begin(stream? stream, int group)
        doc: >
          The group's operators, issued on the stream from here to ab_graph_task_update_end, do not run: they replace
          the group's arguments. Results still go to the tensors that were captured.
      - func: graph_task_update_end(stream? stream)
        doc: Ends the update of a task group.

    The timeline:
      - func: npu_host_time() -> float
        doc: The host's virtual time, in microseconds since the backend started.
      - func: npu_timeline_start()
        doc: Starts recording, dropping what was recorded before.
      - func: npu_timeline_stop()
        doc: Stops recording, and keeps what was recorded.
      - func: npu_timeline_is_recording() -> bool
        doc: Whether the timeline is being recorded.
      - func: npu_timeline_json() -> string
        doc: >
          What was recorded, as a Chrome trace with times in microseconds. Operators are "X" events of category "kernel"
          or "memcpy", with the device as pid, the stream id as tid, and their input shapes and dtypes in args. Marks and
          ranges have category "mstx".
      - func: npu_timeline_export(string path)
        doc: Writes the Chrome trace to a file, whole or not at all.
      - func: npu_mark(string message, stream? stream, string? domain)
        doc: Marks an instant. No stream means the host's own track, and no domain is "default".
      - func: npu_range_start(string message, stream? stream, string? domain) -> int
        doc: Opens a range and returns its id. No stream means the host's own track, and no domain is "default".
      - func: npu_range_end(int range, string? domain)
        doc: Closes a range.
