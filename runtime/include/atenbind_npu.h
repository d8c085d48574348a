/* The simulated NPU: devices, memory, streams, events, graphs and the timeline.
 *
 * Conventions, beside those of atenbind_core.h:
 * - A `device` is an index from 0, or -1 for the calling thread's current device.
 * - A NULL `stream` is the current stream of the current device, unless a comment says otherwise.
 * - Returned strings and arrays belong to the caller: free them with ab_list_free.
 * - Every function may be called from any thread. All but ab_npu_is_initialized, ab_npu_device_count and the hook
 *   functions register the backend on first use, and return AB_ERROR_UNAVAILABLE if another one holds PrivateUse1.
 *
 * Random numbers use the generators of atenbind_core.h: each device has a default one, whose state is a seed and an
 * offset (a multiple of 4). Pinned memory comes from aten::pin_memory or a factory's pin_memory argument.
 */
#ifndef ATENBIND_NPU_H
#define ATENBIND_NPU_H

#include "atenbind_core.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Devices ---- */

/* Registers the backend now rather than on first use of "npu". */
ab_error* ab_npu_init(void);
ab_error* ab_npu_is_initialized(int* result);
/* The devices left visible by ASCEND_RT_VISIBLE_DEVICES; 0 when another backend holds PrivateUse1. */
ab_error* ab_npu_device_count(int* result);
ab_error* ab_npu_current_device(int* result);
ab_error* ab_npu_set_device(int device);
/* Waits for every stream of the device. */
ab_error* ab_npu_synchronize(int device);
ab_error* ab_npu_device_name(char** result, int device);
/* A JSON object: name, total_memory, cube_core_num, vector_core_num, multi_processor_count, L2_cache_size, uuid,
 * soc_version and physical_index. */
ab_error* ab_npu_device_properties(char** result, int device);
/* The percentage of virtual time for which the device was busy since the previous call. */
ab_error* ab_npu_utilization(int* result, int device);

/* ---- Settings ---- */

/* A JSON object of the environment variables that the simulator reads, by name, with the values in effect. */
ab_error* ab_npu_environment(char** result);
/* Reads those variables again, for a frontend that registers the backend before its user has set them. An error if
 * they have changed and device memory has been allocated. No other thread may be using the backend meanwhile. */
ab_error* ab_npu_reconfigure(void);

typedef int32_t ab_npu_check_mode;
enum { AB_NPU_CHECK_OFF = 0, AB_NPU_CHECK_WARN = 1, AB_NPU_CHECK_ERROR = 2 };

/* What a race does. The first value comes from ATENBIND_NPU_RACES, and is AB_NPU_CHECK_ERROR without it. */
ab_error* ab_npu_race_mode(ab_npu_check_mode* result);
ab_error* ab_npu_set_race_mode(ab_npu_check_mode mode);
/* Races found so far, whether they were errors or warnings. */
ab_error* ab_npu_race_count(int64_t* result);
/* What an operation that makes the host wait for a stream does. Off at first. */
ab_error* ab_npu_sync_debug_mode(ab_npu_check_mode* result);
ab_error* ab_npu_set_sync_debug_mode(ab_npu_check_mode mode);
/* 1 when results follow IEEE; 0 when they saturate (INF_NAN_MODE_FORCE_DISABLE=1). */
ab_error* ab_npu_supports_inf_nan(int* result);
/* Whether a result has saturated since the flag was cleared. An error in IEEE mode. */
ab_error* ab_npu_overflow_flag(int* result, int device);
ab_error* ab_npu_clear_overflow_flag(int device);

/* ---- Storage formats (cast and queried with the npu:: operators) ---- */

typedef int32_t ab_npu_format;
enum {
  AB_NPU_FORMAT_NCHW = 0,
  AB_NPU_FORMAT_NHWC = 1,
  AB_NPU_FORMAT_ND = 2,
  AB_NPU_FORMAT_NC1HWC0 = 3,
  AB_NPU_FORMAT_FRACTAL_Z = 4,
  AB_NPU_FORMAT_NDHWC = 27,
  AB_NPU_FORMAT_FRACTAL_NZ = 29,
  AB_NPU_FORMAT_NCDHW = 30,
  AB_NPU_FORMAT_NDC1HWC0 = 32,
  AB_NPU_FORMAT_FRACTAL_Z_3D = 33,
  AB_NPU_FORMAT_FRACTAL_NZ_C0_16 = 50,
  AB_NPU_FORMAT_FRACTAL_NZ_C0_32 = 51,
  AB_NPU_FORMAT_FRACTAL_NZ_C0_2 = 52,
  AB_NPU_FORMAT_FRACTAL_NZ_C0_4 = 53,
  AB_NPU_FORMAT_FRACTAL_NZ_C0_8 = 54
};

/* torch.npu.config.allow_internal_format. Off at first. */
ab_error* ab_npu_allow_internal_format(int* result);
ab_error* ab_npu_set_allow_internal_format(int allow);
/* The padded shape of a device tensor's storage. */
ab_error* ab_npu_storage_sizes(int64_t** result, int* result_len, ab_tensor self);

/* ---- Memory ---- */

/* One figure by its key in torch.npu.memory_stats, such as "allocated_bytes.all.current" or "num_ooms". */
ab_error* ab_npu_memory_stat(int64_t* result, int device, const char* key);
/* All of them, as one flat JSON object. */
ab_error* ab_npu_memory_stats(char** result, int device);
/* The table that torch.npu.memory_summary returns. */
ab_error* ab_npu_memory_summary(char** result, int device, int abbreviated);
/* A JSON array of every device's segments, as torch.npu.memory_snapshot gives them: device, address, total_size,
 * allocated_size, active_size, requested_size, stream, segment_type, segment_pool_id, is_expandable, and blocks of
 * address, size, requested_size and state. Addresses are the model's, not pointers. */
ab_error* ab_npu_memory_snapshot(char** result);
ab_error* ab_npu_mem_get_info(int64_t* free_bytes, int64_t* total_bytes, int device);
ab_error* ab_npu_reset_peak_memory_stats(int device);
ab_error* ab_npu_reset_accumulated_memory_stats(int device);
/* Releases the unused segments of every device. */
ab_error* ab_npu_empty_cache(void);
ab_error* ab_npu_memory_fraction(double* result, int device);
ab_error* ab_npu_set_memory_fraction(double fraction, int device);
/* Changes the capacity that ATENBIND_NPU_MEMORY set. An error if more than that is reserved. */
ab_error* ab_npu_set_memory_capacity(int64_t nbytes, int device);
/* Applies options in the form of PYTORCH_NPU_ALLOC_CONF to later allocations. Options left out return to default. */
ab_error* ab_npu_set_allocator_settings(const char* settings);
/* Memory from the caching allocator, for use on the stream. NULL for 0 bytes. */
ab_error* ab_npu_raw_alloc(void** result, int64_t nbytes, ab_stream stream);
ab_error* ab_npu_raw_delete(void* pointer);
/* Undoes aten::record_stream for one stream. */
ab_error* ab_npu_erase_stream(ab_tensor self, ab_stream stream);

/* Called on the allocating thread, with no lock held, before an out-of-memory error: a frontend runs its collector
 * here, and the allocation is then tried again. */
typedef void (*ab_npu_oom_hook)(void* context);
ab_error* ab_npu_add_oom_hook(ab_npu_oom_hook hook, void* context);
ab_error* ab_npu_remove_oom_hook(ab_npu_oom_hook hook, void* context);

/* Private pools, named by a positive id. torch's pair for the id is (0, id). A pool keeps its free memory to itself
 * while anything holds it: a graph, or a caller between retain and release. */
ab_error* ab_npu_pool_new_id(int64_t* result);
ab_error* ab_npu_pool_retain(int64_t pool);
ab_error* ab_npu_pool_release(int64_t pool);
ab_error* ab_npu_pool_use_count(int64_t* result, int64_t pool);
/* Between these, the calling thread's allocations on the device come from the pool. They nest. */
ab_error* ab_npu_pool_begin(int64_t pool, int device);
ab_error* ab_npu_pool_end(int64_t pool, int device);

/* ---- Streams (freed with ab_stream_free; the stream itself lives on) ---- */

/* The next of the device's 32 pooled streams; of its 32 high-priority ones if priority is negative. */
ab_error* ab_stream_from_pool(ab_stream* result, int device, int priority);
/* The next of the device's 4 SyncLaunchStreams. */
ab_error* ab_stream_sync_launch(ab_stream* result, int device);
ab_error* ab_stream_default(ab_stream* result, int device);
ab_error* ab_stream_current(ab_stream* result, int device);
/* Makes it this thread's current stream on its own device. The current device stays as it is. */
ab_error* ab_stream_set_current(ab_stream stream);
/* A stream is its device and id: torch.Stream's device_index and stream_id. The default stream has id 0. */
ab_error* ab_stream_from_id(ab_stream* result, int device, int64_t id);
ab_error* ab_stream_id(int64_t* result, ab_stream stream);
ab_error* ab_stream_device_index(int* result, ab_stream stream);
/* 1 once all its work is done. Each call lets virtual time pass, so polling ends. */
ab_error* ab_stream_query(int* result, ab_stream stream);
ab_error* ab_stream_synchronize(ab_stream stream);
/* Later work on stream waits for the work given to other so far. */
ab_error* ab_stream_wait_stream(ab_stream stream, ab_stream other);
ab_error* ab_stream_is_capturing(int* result, ab_stream stream);

/* ---- Events ---- */

typedef struct ab_event_s* ab_event;

/* Bits. An external event is a flag on the device: one record serves one wait, and the wait may come first. */
typedef int32_t ab_event_flags;
enum { AB_EVENT_DEFAULT = 0, AB_EVENT_TIMING = 1, AB_EVENT_EXTERNAL = 2 };

ab_error* ab_event_new(ab_event* result, ab_event_flags flags);
void ab_event_free(ab_event event);
/* The first record binds the event to the stream's device. */
ab_error* ab_event_record(ab_event event, ab_stream stream);
/* Later work on the stream waits for the event. */
ab_error* ab_event_wait(ab_event event, ab_stream stream);
/* Clears an external event. */
ab_error* ab_event_reset(ab_event event, ab_stream stream);
ab_error* ab_event_query(int* result, ab_event event);
ab_error* ab_event_synchronize(ab_event event);
/* Virtual milliseconds. Both events need AB_EVENT_TIMING; the host waits for them. */
ab_error* ab_event_elapsed_time(double* result, ab_event start, ab_event end);
/* Virtual microseconds since the backend started; the host waits for the event. */
ab_error* ab_event_recorded_time(int64_t* result, ab_event event);
/* -1 before the first record. */
ab_error* ab_event_device_index(int* result, ab_event event);

/* ---- Graphs ---- */

typedef struct ab_graph_s* ab_graph;

/* Which threads may not make a blocking copy during a capture: all, the capturing one, or none. Waiting for a captured
 * stream, or for its whole device, is an error in every mode. */
typedef int32_t ab_graph_capture_mode;
enum { AB_GRAPH_CAPTURE_GLOBAL = 0, AB_GRAPH_CAPTURE_THREAD_LOCAL = 1, AB_GRAPH_CAPTURE_RELAXED = 2 };

ab_error* ab_graph_new(ab_graph* result);
/* Abandons a capture that is still open. */
void ab_graph_free(ab_graph graph);
/* Captures the current stream, which must not be the default one. A pool of 0 makes a new one. */
ab_error* ab_graph_capture_begin(ab_graph graph, int64_t pool, ab_graph_capture_mode mode);
/* Ends the capture even when it fails, unless it is called on the wrong stream. */
ab_error* ab_graph_capture_end(ab_graph graph);
/* Runs the whole graph on the current stream of the device that it was captured on. */
ab_error* ab_graph_replay(ab_graph graph);
ab_error* ab_graph_reset(ab_graph graph);
ab_error* ab_graph_pool(int64_t* result, ab_graph graph);
/* The captured nodes as a JSON array, for NPUGraph.debug_dump. */
ab_error* ab_graph_describe(char** result, ab_graph graph);

/* Operators captured between these form a task group. Its id holds until the graph is reset or freed. */
ab_error* ab_graph_task_group_begin(ab_stream stream);
ab_error* ab_graph_task_group_end(int64_t* result, ab_stream stream);
/* The same operators, issued on the stream between these, do not run: they replace the group's arguments.
 * Results still go to the tensors that were captured. */
ab_error* ab_graph_task_update_begin(ab_stream stream, int64_t group);
ab_error* ab_graph_task_update_end(ab_stream stream);

/* ---- The timeline ---- */

/* The host's virtual time, in microseconds since the backend started. */
ab_error* ab_npu_host_time(double* result);
/* Starts recording, dropping what was recorded before. */
ab_error* ab_npu_timeline_start(void);
ab_error* ab_npu_timeline_stop(void);
ab_error* ab_npu_timeline_is_recording(int* result);
/* What was recorded, as a Chrome trace: {"traceEvents": [...]}, with times in microseconds. Operators are "X" events of
 * category "kernel" or "memcpy", with the device as pid, the stream id as tid, and their input shapes and dtypes in
 * args. Marks and ranges have category "mstx". */
ab_error* ab_npu_timeline_json(char** result);
/* Writes that trace to a file, whole or not at all. */
ab_error* ab_npu_timeline_export(const char* path);
/* Marks and ranges. Here a NULL stream means the host's own track, and a NULL domain is "default". */
ab_error* ab_npu_mark(const char* message, ab_stream stream, const char* domain);
ab_error* ab_npu_range_start(int64_t* result, const char* message, ab_stream stream, const char* domain);
ab_error* ab_npu_range_end(int64_t range, const char* domain);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* ATENBIND_NPU_H */
