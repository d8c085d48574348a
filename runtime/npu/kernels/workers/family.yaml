Attention and experts on separate cards:
  attention_worker_scheduler_:
    does: Takes the flags of the next micro batch. The context's buffers must be in live tensors, and races on them are not seen.
    unsupported: &waiting [Waiting for flags that are not set yet.]
  attention_worker_scheduler: {does: The same on a copy of the context., same_as: attention_worker_scheduler_, adapter: copies}
  ffn_worker_scheduler_: {does: Takes a micro batch of each group of sessions that has a whole one., unsupported: *waiting}
  ffn_worker_scheduler: {does: The same on a copy of the context., same_as: ffn_worker_scheduler_, adapter: copies}
  npu_attention_worker_combine:
    does: Each token's answers times `expert_scales` plus the shared expert's, and the next layer.
    writes: &context [schedule_context]
    guesses: &scheduled ["With `need_schedule` it first does what the scheduler does."]
  npu_ffn_worker_batching:
    does: The tokens in the order of their experts, each expert's count, where each token came from, their scales and their number.
    writes: *context
    ignored: [layer_num]
    guesses: *scheduled
