using Atenbind;

// A scope frees every tensor made while it is open.
using var scope = new Scope();

// Device.Npu runs the same on the simulated device.
Tensor x = Tensor.From([1f, 2f, 3f, 4f], [2, 2], Device.Cpu);
x.RequiresGrad = true;

Tensor square = x.Matmul(x);
Console.WriteLine($"x @ x\n{square}");

square.Sum().Backward();
Console.WriteLine($"the gradient of its sum\n{x.Grad}");
