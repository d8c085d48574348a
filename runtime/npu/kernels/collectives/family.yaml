Products and routing across ranks:
  npu_mm_all_reduce_base:
    does: >-
      `x1 @ x2 + bias + x3`, plain or quantised, summed over the ranks of `hcom`. Without the torch_npu layer and a
      process group there is one rank, whatever `hcom` is.
    ignored: [comm_quant_scale_1, comm_quant_scale_2]
    unsupported:
      - A `reduce_op` other than `sum`; `comm_turn`, `comm_quant_mode`, `comm_mode` and `group_sizes`.
      - &reinterpreting "A `*_dtype` argument that reinterprets a tensor."
  npu_all_gather_base_mm:
    does: Joins the rows of `self` from all ranks, and multiplies them by `x2`, plain or quantised. Also returns the rows.
    ignored: [comm_mode]
    unsupported: ["`gather_index` 1 and `comm_turn`."]
  npu_mm_reduce_scatter_base:
    does: Sums `self @ x2 + bias` over the ranks, and returns this rank's share of the rows.
    ignored: [comm_mode]
    unsupported: ["A `reduce_op` other than `sum`, and `comm_turn`."]
  npu_moe_distribute_dispatch:
    does: >-
      Sends each token to the ranks of its experts. Returns the rows that arrive, by expert and then by rank, their int8
      scales with `quant_mode` 2, and each local expert's count.
    unsupported: &ranks ["A tensor-parallel group, ranks for shared experts, special experts, `elastic_info` and `performance_info`."]
    guesses: &notes ["What the results that only the combining operator reads hold. The rows past the last are zero."]
  npu_moe_distribute_dispatch_v2:
    does: The same.
    ignored: [comm_alg]
    unsupported: *ranks
    guesses: *notes
  npu_moe_distribute_combine:
    does: Sends those rows back, and sums each token's with the weights `expert_scales`. Its routing tensors must be those that dispatching returned.
    ignored: [tp_send_counts, expand_scales, comm_quant_mode]
    unsupported: *ranks
  npu_moe_distribute_combine_v2:
    does: The same.
    ignored: [tp_send_counts, expand_scales, comm_quant_mode, comm_alg]
    unsupported: *ranks
