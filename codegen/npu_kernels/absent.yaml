# Why a declared operator has no kernel. Each reason ends the sentence "npu::NAME is not implemented: ...".
only chips later than the A2 have it:
  - npu_dynamic_mx_quant
