/**
 * Every PyTorch operator, on the CPU, an accelerator or a simulated Ascend NPU.
 *
 * <pre>
 * try (var scope = new Scope()) {
 *   Tensor x = Tensor.of(new float[] {1, 2, 3, 4}, 2, 2).requiresGrad_();
 *   x.matmul(x).sum().backward();
 *   System.out.println(x.grad());
 * }</pre>
 *
 * <p>{@link Tensor} has the operators that models are written in, and {@link Ops} has all of them. {@link Torch} has
 * files and modes, and {@link Program} runs exported models. A call that fails throws {@link TorchException}. What no
 * {@link Scope} closes is freed by the collector.
 */
package atenbind;
