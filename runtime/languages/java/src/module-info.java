/** Every PyTorch operator, on the CPU, an accelerator or a simulated Ascend NPU. Start from Tensor and Torch. */
module atenbind { exports atenbind; }
