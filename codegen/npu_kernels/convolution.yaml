Convolution and recurrence:
  npu_conv3d:
    does: PyTorch's `conv3d`.
    overloads: [default, out]
  npu_deformable_conv2d:
    does: Deformable convolution, and its samples. `offset` holds all x shifts, all y shifts, then all multipliers.
    gradients: [input, weight, offset, bias]
  npu_lstm:
    does: One time-major LSTM layer. Returns y, then h, c, the gates i, j, f and o, and tanh(c) for every step.
    gradients: [input, weight, bias, h, c]
    through: [0, 1, 2]
    ignored: [seq_mask, train]
    unsupported: ["`num_layers` other than 1, `dropout`, `bidirectional`, `batch_first` and `flag_seq`."]
    guesses: [The gates are returned after their activation., "`bias` is left out when `has_biases` is false."]
