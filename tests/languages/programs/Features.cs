// C#'s side of language_features.py.
using Atenbind;
using static Atenbind.TensorIndex;

static partial class Program
{
    static void Each(params Tensor[] tensors) => Array.ForEach(tensors, Show);

    static Tensor Cube(Tensor x) => Torch.CustomFunction(
        [x],
        saved =>
        {
            saved.Add(x);
            return [x * x * x];
        },
        (gradients, saved, needsGradient) => [3 * saved[0] * saved[0] * gradients[0]])[0];

    static Tensor Derive(Tensor y, Tensor x) => Torch.AutogradGrad([y.Sum()], [x], createGraph: true)[0]!;

    static Value Train(Tensor x, Dictionary<string, Tensor> weights, Value? state)
    {
        foreach (Tensor weight in weights.Values)
        {
            weight.RequiresGrad = true;
        }
        var optimizer = Optimizer.Adamw(weights.Values, lr: 0.1, weightDecay: 0.2);
        if (state is not null)
        {
            optimizer.LoadStateDict(state);
        }
        var scaler = Scaler.Create();
        for (int step = 0; step < 3; step++)
        {
            using var scope = new Scope();
            Tensor loss = x.Linear(weights["weight"], weights["bias"]).MseLoss(x[.., ..2]);
            Show(loss.ToDouble());
            scaler.Scale(loss).Backward();
            scaler.Unscale(optimizer);
            Torch.ClipGradNorm(weights.Values, 1);
            scaler.Step(optimizer);
            scaler.Update();
            optimizer.ZeroGrad();
        }
        return optimizer.StateDict();
    }

    static Dictionary<string, Tensor> One(string name, Tensor tensor) => new() { [name] = tensor };

    static Value Named(string name, Tensor tensor) => Value.FromWeights(One(name, tensor));

    static Exception? ThrownByHook(Tensor leaf, Exception own)
    {
        leaf.RegisterHook(gradient => throw own);
        try
        {
            leaf.Sum().Backward();
            return null;
        }
        catch (Exception caught) when (caught == own)
        {
            return caught;
        }
    }

    static void Tour(Device device, string folder)
    {
        Tensor x = Tensor.From([0f, 1, 2, 3, 4, 5], [2, 3]).To(device), row = x[..1];
        Tensor Leaf() => x.Clone().RequiresGrad_();
        Case("arithmetic", () => Each(2 - x * 3 + x / 2, 1 / (x + 1), -x));
        Case("methods", () => Each(x.Matmul(x.T()).Log1p().Softmax(-1).SumDim([0]), x.Clamp(max: 2)));
        Case("an error in a chain", () => Each(x.Linear(x, -x.View(4))[0].Sum()));
        Case("reading by index", () =>
        {
            Each(x[1, 1..], x[Ellipsis, Slice(step: 2)], x[NewAxis, ^1, ..^1]);
            Each(x[3 < x], x[.., Vector("cpu", 2L, 0L).To(device)]);
        });
        Case("a wrong index", () => Each(x[2L]));
        Case("assigning by index", () =>
        {
            Tensor y = x.Clone();
            y.Assign(7, 0, 1..);
            y[1] = y[0] * 2;
            y.Assign(-1, y > 10);
            Each(y);
        });
        Case("printing", () => Show($"{x}"));
        Case("numbers", () =>
        {
            Show(x.Sum().ToDouble());
            Show(x.Max().ToInt64());
        });
        Case("a named reduction", () => Each(x.MseLoss(x * 2, Torch.ReductionSum)));
        Case("a custom function, twice derived", () =>
        {
            Tensor input = Leaf(), y = Cube(input), first = Derive(y, input);
            Each(y, first, Derive(first, input));
        });
        Case("a hook, then none", () =>
        {
            Tensor input = Leaf();
            long hook = input.RegisterHook(gradient => gradient * 10);
            Each(Derive(input * input, input));
            input.RemoveHook(hook);
            Each(Derive(input * input, input));
        });
        Case("an error in a callback", () => Show(ThrownByHook(Leaf(), new IOException("my own error"))?.Message));
        Case("a panic in a callback", () =>
        {
            Show(ThrownByHook(Leaf(), new NullReferenceException("my own panic"))?.Message);
            Show(Torch.GradEnabled());
        });
        Case("autocast", () =>
        {
            void Product() => Show(x.Matmul(x.T()).Dtype);
            using (Torch.Autocast(device, Dtype.Bfloat16))
            {
                Product();
                using var inner = Torch.NoAutocast(device);
                Product();
            }
            Product();
        });
        Case("a warning", () =>
        {
            Torch.SetWarningHandler(Show);
            Ops.AtenAddOut(x, x, x[0].Clone());
            Torch.SetWarningHandler(null);
        });
        Case("devices", () =>
        {
            Show(device.IsAvailable());
            using var mode = Torch.WithCurrentDevice(x.Device);
            Show(device.Current());
        });
        Case("stopping and resuming", () =>
        {
            var weights = Torch.Load($"{folder}/first.safetensors", device).OrderBy(pair => pair.Key).ToDictionary();
            Dictionary<string, Value> entries = new() { ["optimizer"] = Train(x, weights, null), ["model"] = Value.FromWeights(weights) };
            Torch.WeightsSave($"{folder}/halfway.pt", Value.FromEntries(entries));
            Value checkpoint = Torch.WeightsLoad($"{folder}/halfway.pt", device);
            weights = checkpoint.Get("model").Weights();
            Train(x, weights, checkpoint.Get("optimizer"));
            Torch.Save(weights, $"{folder}/last.safetensors");
        });
        Case("a truncated file", () => Torch.Load($"{folder}/cut.safetensors", device));
        Case("an opaque value", () => Show(Torch.WeightsLoad($"{folder}/options.pt").Get("options").TypeName()));
        string model = $"{folder}/model.pt2";
        Case("files in memory", () =>
        {
            Each(Torch.LoadBytes(Torch.SaveBytes(One("x", x), ".npz"), device)["x"]);
            byte[] file = File.ReadAllBytes(model);
            Show(TorchProgram.NamesInBytes(file));
            Show(TorchProgram.LoadBytes(file, "model", device).Run([x, row]));
        });
        Case("an exported program", () =>
        {
            var program = TorchProgram.Load(model, device);
            Show(program.Run([x, row]));
            Show(program.Call(Value.FromTuple([Value.FromTensor(x[1..])]), Named("shift", row)).Get("total").AsTensor());
            Show(program.NamedBuffers().Keys);
        });
        Case("a wrong input", () => TorchProgram.Load(model, device).Run([x.T(), row]));
        Case("training a program", () =>
        {
            var program = TorchProgram.Load(model, device);
            Tensor weight = program.NamedParameters()["weight"];
            program.Run([x, row])[1].Backward();
            Optimizer.Sgd([weight], lr: 0.5).Step();
            Each(weight);
            program.Save($"{folder}/tuned.pt2");
        });
        Case("a read while recording", () => Torch.Record([x], () => [x / x.Max().Item()]));
        Case("a frozen read", () => Show(Torch.Record([x], () => [x / x.Max().Item()], freezeReads: true).Run([x * 2])));
        Case("a recording", () =>
        {
            Tensor weight = Leaf();
            TorchProgram program = Torch.Record([x], () =>
            {
                Torch.RecordName("weight", weight);
                return [x.Linear(weight)[0] + 1];
            });
            Show(program.ParameterNames());
            Show(program.Run([-x]));
        });
        Case("a nested recording", () =>
        {
            TorchProgram program = Torch.RecordCall(null, Named("x", x), () => Named("x", -x));
            Show(program.Call(kwargs: Named("x", x * 2)).Get("x").AsTensor());
        });
    }
}
