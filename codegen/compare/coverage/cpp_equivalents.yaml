# torch_npu's C++ functions, and the C function or operator that does the same job here.
torch_npu::init_npu: ab_npu_init
torch::npu::synchronize: ab_npu_synchronize
c10::npu::current_device: ab_npu_current_device
c10_npu::current_device: ab_npu_current_device
c10_npu::device_count: ab_npu_device_count
c10_npu::GetDevice: ab_npu_current_device
c10_npu::SetDevice: ab_npu_set_device
c10_npu::set_device: ab_npu_set_device
c10_npu::warning_state: ab_npu_sync_debug_mode
c10_npu::c10_npu_get_error_message: ab_error_message

c10_npu::NPUEvent::NPUEvent: ab_event_new
c10_npu::NPUEvent::~NPUEvent: ab_event_free
c10_npu::NPUEvent::block: ab_event_wait
c10_npu::NPUEvent::device: ab_event_device_index
c10_npu::NPUEvent::device_index: ab_event_device_index
c10_npu::NPUEvent::elapsed_time: ab_event_elapsed_time
c10_npu::NPUEvent::query: ab_event_query
c10_npu::NPUEvent::record: ab_event_record
c10_npu::NPUEvent::synchronize: ab_event_synchronize

c10_npu::NPUStream::~NPUStream: ab_stream_free
c10_npu::NPUStream::device: ab_stream_device_index
c10_npu::NPUStream::device_index: ab_stream_device_index
c10_npu::NPUStream::id: ab_stream_id
c10_npu::NPUStream::query: ab_stream_query
c10_npu::NPUStream::synchronize: ab_stream_synchronize
c10_npu::NPUStream::unpack3: ab_stream_from_id
c10_npu::getCurrentNPUStream: ab_stream_current
c10_npu::getDefaultNPUStream: ab_stream_default
c10_npu::getNPUStreamFromPool: ab_stream_from_pool
c10_npu::setCurrentNPUStream: ab_stream_set_current
stream_synchronize: ab_stream_synchronize

at_npu::NPUGeneratorImpl::NPUGeneratorImpl: ab_generator_new
at_npu::NPUGeneratorImpl::current_seed: ab_generator_initial_seed
at_npu::NPUGeneratorImpl::device_type: ab_generator_device
at_npu::NPUGeneratorImpl::get_offset: ab_generator_get_offset
at_npu::NPUGeneratorImpl::get_state: ab_generator_get_state
at_npu::NPUGeneratorImpl::set_current_seed: ab_generator_manual_seed
at_npu::NPUGeneratorImpl::set_offset: ab_generator_set_offset
at_npu::NPUGeneratorImpl::set_state: ab_generator_set_state
at_npu::detail::createNPUGenerator: ab_generator_new
at_npu::detail::getDefaultNPUGenerator: ab_generator_default
c10_npu::NPUHooksInterface::getDefaultGenerator: ab_generator_default

at_npu::native::empty_with_format: npu::empty_with_format
at_npu::native::empty_with_swapped_memory: npu::empty_with_swapped_memory
at_npu::native::get_npu_format: npu::get_npu_format
at_npu::native::get_npu_storage_sizes: ab_npu_storage_sizes
at_npu::native::npu_format_cast: npu::npu_format_cast
