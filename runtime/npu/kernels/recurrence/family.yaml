Recurrent layers:
  npu_lstm:
    does: One time-major LSTM layer. Returns y, then h, c, the gates i, j, f and o, and tanh(c) for every step.
    gradients: &lstm [input, weight, bias, h, c]
    through: [0, 1, 2]
    ignored: [train]
    unsupported: &one ["`num_layers` other than 1, `dropout`, `bidirectional` and `batch_first`."]
    guesses:
      - The gates are returned after their activation, and `bias` is left out when `has_biases` is false.
      - With `flag_seq`, where `seq_mask` is 0, y is 0 and the state stays.
  npu_lstm_data:
    {does: The same., same_as: npu_lstm, gradients: *lstm, through: [0, 1, 2], ignored: [batch_sizes], host: [batch_sizes]}
  npu_lstm_backward:
    does: The gradients of `npu_lstm`. Of `gradh` and `gradc`, only the last step counts.
    ignored: [y_output, h_output, c_output, i, j, f, o, tanhc]
  npu_lstm_data_backward: {does: "The same, for `npu_lstm_data`.", ignored: [y, h, c, i, j, f, o, tanhc], host: [batch_sizes]}
  npu_lstm_cell: {does: One step of an LSTM., gradients: [input, w_ih, w_hh, h, c, b_ih, b_hh], through: [0, 1, 2]}
  npu_lstm_cell_backward: {does: Its gradients., ignored: [y_output, h_output, c_output]}
  npu_gru:
    does: One time-major GRU layer. Returns y, h, the update, reset and new gates, and the hidden part of the last, for every step.
    gradients: [input, hx, weight_input, weight_hidden, bias_input, bias_hidden]
    through: [0, 1]
    ignored: [seq_length, train]
    unsupported: *one
    guesses: ["The weights are PyTorch's, transposed: reset, update, new."]
  npu_gru_backward:
    does: Its gradients. Of `gradh`, only the last step counts.
    ignored: [seq_length, y_output, h_output, output_updata, output_reset, output_new, hidden_new]
  _lstm_npu:
    does: PyTorch's `lstm`, and with `train` the gates and states of every layer and step. With `batch_sizes`, the input is padded.
    unsupported: &stack ["`dropout`, and autograd: call the backward operator, or PyTorch's."]
  _lstm_npu_backward: {does: Its gradients., ignored: [i, j, f, o, h, c, tanhc]}
  _gru_npu: {does: The same for PyTorch's `gru`., unsupported: *stack}
  _gru_npu_backward: {does: Its gradients., ignored: [r, z, n, h_n, h]}
