// Fits a small network to the sum of the sines of its inputs, on the simulated NPU.
using Atenbind;

const int Samples = 64, Inputs = 4, Hidden = 16, Steps = 200;

Tensor Randn(params long[] shape) => Tensor.Randn(shape, device: Device.Npu);
Tensor Parameter(params long[] shape) => (Randn(shape) * 0.5).RequiresGrad_();

Torch.ManualSeed(42);
Tensor x = Randn(Samples, Inputs), y = x.Sin().SumDim([1], keepdim: true);
Tensor w1 = Parameter(Hidden, Inputs), b1 = Parameter(Hidden), w2 = Parameter(1, Hidden), b2 = Parameter(1);
var optimizer = Optimizer.Sgd([w1, b1, w2, b2], lr: 0.05);

for (int step = 0; step <= Steps; step++)
{
    // The scope frees the step's tensors. Without it the collector would, later.
    using var scope = new Scope();
    Tensor loss = x.Linear(w1, b1).Tanh().Linear(w2, b2).MseLoss(y);
    if (step % 50 == 0)
    {
        Console.WriteLine(FormattableString.Invariant($"step {step,3}  loss {loss.ToDouble():F6}"));
    }
    loss.Backward();
    optimizer.Step();
    optimizer.ZeroGrad();
}
