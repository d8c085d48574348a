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
