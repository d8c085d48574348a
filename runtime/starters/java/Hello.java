import atenbind.*;

public class Hello {
  public static void main(String[] arguments) {
    // A scope frees every tensor made while it is open.
    try (var _ = new Scope()) {
      // Device.NPU runs the same on the simulated device.
      Tensor x = Tensor.of(new float[] {1, 2, 3, 4}, 2, 2).to(Device.CPU);
      x.setRequiresGrad(true);

      Tensor square = x.matmul(x);
      System.out.println("x @ x\n" + square);

      square.sum().backward();
      System.out.println("the gradient of its sum\n" + x.grad());
    }
  }
}
