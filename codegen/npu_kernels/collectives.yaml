Products and routing across ranks:
  npu_mm_all_reduce_base:
    does: >-
      `x1 @ x2 + bias + x3`, plain or quantised, summed over the ranks of `hcom`. Without the torch_npu layer and a
      process group there is one rank, whatever `hcom` is.
    ignored: [comm_quant_scale_1, comm_quant_scale_2]
    unsupported:
      - A `reduce_op` other than `sum`; `comm_turn`, `comm_quant_mode`, `comm_mode` and `group_sizes`.
      - &reinterpreting "A `*_dtype` argument that reinterprets a tensor."
