// Fits a small network to the sum of the sines of its inputs, on the simulated NPU.

import atenbind.*;
import java.util.List;
import java.util.Locale;

public class Train {
  static final int SAMPLES = 64;
  static final int INPUTS = 4;
  static final int HIDDEN = 16;
  static final int STEPS = 200;

  static Tensor randn(long... shape) { return Tensor.randn(shape, new Options.Factory().device(Device.NPU)); }

  static Tensor parameter(long... shape) { return randn(shape).times(0.5).requiresGrad_(); }

  public static void main(String[] arguments) {
    Torch.manualSeed(42);
    Tensor x = randn(SAMPLES, INPUTS);
    Tensor y = x.sin().sumDim(new long[] {1}, true);
    Tensor w1 = parameter(HIDDEN, INPUTS);
    Tensor b1 = parameter(HIDDEN);
    Tensor w2 = parameter(1, HIDDEN);
    Tensor b2 = parameter(1);
    var optimizer = Optimizer.sgd(List.of(w1, b1, w2, b2), 0.05);

    for (int step = 0; step <= STEPS; step++) {
      // The scope frees the step's tensors. Without it the collector would, later.
      try (var _ = new Scope()) {
        Tensor loss = x.linear(w1, b1).tanh().linear(w2, b2).mseLoss(y);
        if (step % 50 == 0) {
          System.out.printf(Locale.ROOT, "step %3d  loss %.6f%n", step, loss.toDouble());
        }
        loss.backward();
        optimizer.step();
        optimizer.zeroGrad();
      }
    }
  }
}
