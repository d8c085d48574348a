// Runs the table of cases, or the scenario that the first argument names. Each line of output is JSON.
using System.Collections;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text;
using Atenbind;

static partial class Program
{
    static string Json(object? value) => value switch
    {
        null => "null",
        bool flag => flag ? "true" : "false",
        string text => $"{{\"bytes\": {Json(Encoding.UTF8.GetBytes(text))}}}",
        Enum member => Json(Members[member]),
        Device device => Json(device.ToString()),
        Scalar number => Json(number.Value),
        Complex number => Json((number.Real, number.Imaginary)),
        Tensor tensor => $"{{\"shape\": {Json(tensor.Shape)}, \"values\": "
            + (tensor.Dtype == Dtype.Float32 ? Json(tensor.ToArray<float>()) : Json(tensor.ToArray<long>())) + "}",
        ITuple tuple => Json(Enumerable.Range(0, tuple.Length).Select(at => tuple[at])),
        IEnumerable items => $"[{string.Join(", ", items.Cast<object?>().Select(Json))}]",
        _ => value.ToString()!,
    };

    static void Show(object? value) => Console.WriteLine(Json(value));

    static void ShowFailure(Action body)
    {
        try
        {
            body();
        }
        catch (TorchException failure)
        {
            Console.WriteLine($"{{\"error\": {Json((failure.Kind, failure.Operator, failure.Message))}}}");
        }
    }

    static void Case(string name, Action body)
    {
        Console.WriteLine($"{{\"case\": \"{name}\"}}");
        ShowFailure(body);
    }

    static Tensor Vector<T>(string device, params T[] values) where T : unmanaged =>
        Tensor.From(values, device: Device.Parse(device));

    static Tensor Mebibytes(long count, Device device) => Tensor.Empty([count << 20], Dtype.Uint8, device: device);

    // After this a task goes on wherever a thread is free.
    static async Task<bool> AfterWandering(Func<bool> condition)
    {
        await Task.Yield();
        return condition();
    }

    static async Task<bool> KeepsItsModes(int index)
    {
        var (x, stream, holds) = (Vector("cpu", 1f), TorchStream.FromPool(), true);
        for (int round = 0; round < 50; round++)
        {
            using (Torch.NoGrad())
            {
                using (Torch.WithGradEnabled(true))
                {
                    holds &= await AfterWandering(Torch.GradEnabled);
                }
                using (Torch.InferenceMode())
                {
                    holds &= await AfterWandering(Torch.InferenceEnabled) && Torch.InferenceEnabled();
                }
                holds &= await Task.Run(() => !Torch.GradEnabled()) && !Torch.GradEnabled();
            }
            using (Torch.WithStream(stream))
            {
                holds &= await AfterWandering(() => TorchStream.Current().Id() == stream.Id());
            }
            Torch.OnOneThread(() => Torch.SetGradEnabled(false));
            holds &= await AfterWandering(() => Torch.GradEnabled() && !Torch.InferenceEnabled() && TorchStream.Current().Id() == 0);
            try
            {
                x.MaxDim(100 + index);
                holds = false;
            }
            catch (TorchException failure)
            {
                holds &= failure.Message.Contains($"{100 + index}");
            }
        }
        return holds;
    }

    static long MostAlive(int rounds, Action body)
    {
        Torch.Collect();
        long most = 0;
        for (int round = 0; round < rounds; round++)
        {
            body();
            most = Math.Max(most, Torch.LiveHandles());
        }
        return most;
    }

    static void DropHiddenMemory()
    {
        Tensor x = Vector("cpu", 1f), weight = x.Expand([1 << 20]).Clone().RequiresGrad_();
        TorchProgram program = Torch.Record([x], () => [(weight * x).Log1p().Sum()]);
        Value args = Value.FromList([Value.FromTensor(x)]);
        Show(MostAlive(200, () => program.Run([x])));
        Show(MostAlive(200, () => program.Call(args)));
        Show(MostAlive(200, () => x.Expand([1 << 20]).RequiresGrad_().Sum().Backward()));
    }

    // The warning comes while the operator has borrowed its arguments, which another thread then disposes of.
    static void CloseDuringCall()
    {
        Tensor x = Vector("cpu", 1f, 2f), output = Vector("cpu", 0f), result = output.Retain();
        Torch.SetWarningHandler(message =>
        {
            long before = Torch.LiveHandles();
            Task.WaitAll(Task.Run(x.Dispose), Task.Run(output.Dispose));
            Show(before - Torch.LiveHandles());
        });
        long before = Torch.LiveHandles();
        Ops.AtenAddOut(x, x, output);
        Show(before - Torch.LiveHandles());
        Show(result);
    }

    // Each tensor holds its own number, so a call that got a disposed one's successor would show.
    static void CloseAtAnyTime()
    {
        Tuple<long, Tensor>? current = new(0, Vector("cpu", 0L));
        bool Read()
        {
            bool isRight = true;
            while (Volatile.Read(ref current) is var (number, tensor))
            {
                try
                {
                    isRight &= tensor.ToInt64() == number;
                }
                catch (TorchException failure)
                {
                    isRight &= failure.Message.EndsWith("disposed");
                }
            }
            return isRight;
        }
        var readers = Enumerable.Range(0, 4).Select(_ => Task.Factory.StartNew(Read, TaskCreationOptions.LongRunning)).ToArray();
        for (long number = 1; number <= 20_000; number++)
        {
            Interlocked.Exchange<Tuple<long, Tensor>?>(ref current, number == 20_000 ? null : new(number, Vector("cpu", number)))!.Item2.Dispose();
        }
        Show((Task.WhenAll(readers).Result, Torch.LiveHandles()));
    }

    static async Task NestScopes()
    {
        Tensor x = Vector("cpu", 1f, 2f), kept, dropped;
        using (var outer = new Scope())
        {
            using (var inner = new Scope())
            {
                dropped = inner.Keep((x + 1) * 2);
                await Task.Yield();
                kept = outer.Keep(-(-(-dropped)));
                for (int round = 0; round < 5000; round++)
                {
                    x.Neg().Dispose();
                }
            }
            Show(dropped);
            Show(Torch.LiveHandles());
        }
        Show(Torch.LiveHandles());
        Show(kept + x);
        ShowFailure(() => dropped.Neg());
    }

    static void Leak(Tensor x, int count)
    {
        for (int left = count; left > 0; left--)
        {
            Tensor sum = x + x;
            if (left % 100 != 0)
            {
                sum.Dispose();
            }
        }
    }

    static void ReplayAndFail()
    {
        Tensor x = Vector("npu", 1f);
        Npu.Synchronize();
        using var mode = Torch.WithStream(TorchStream.FromPool());
        using var graph = Graph.Create();
        graph.Capture(() => x.Mul_Scalar(2));
        for (int round = 0; round < 3; round++)
        {
            graph.Replay();
        }
        Show(x);
        ShowFailure(() => Graph.Create().Capture(() => x.Item()));
    }

    static void Main(string[] arguments)
    {
        switch (arguments[0])
        {
            case "cases":
                Torch.LoadLibrary(arguments[1]);
                RunCases();
                break;
            case "features":
                Tour(Device.Parse(arguments[1]), arguments[2]);
                // What a callback captured is let go by the first collection, and freed by the second.
                Torch.Collect();
                Torch.Collect();
                Case("nothing left", () => Show(Torch.LiveHandles()));
                break;
            case "close":
                CloseDuringCall();
                break;
            case "churn":
                CloseAtAnyTime();
                break;
            case "hidden":
                DropHiddenMemory();
                break;
            case "scopes":
                NestScopes().Wait();
                break;
            case "graph":
                ReplayAndFail();
                break;
            case "garbage":
                Show(MostAlive(2000, () => Mebibytes(4, Device.Cpu)));
                break;
            case "threads":
                Show(Task.WhenAll(Enumerable.Range(0, 8).Select(KeepsItsModes)).Result);
                break;
            case "unpinned":
                ShowFailure(() => Torch.SetGradEnabled(false));
                ShowFailure(() => Torch.OnOneThread(async () => await Task.Yield()));
                Show(Torch.GradEnabled());
                break;
            case "copy":
                ShowFailure(() => Vector("cpu", 1f).Expand([1L << 44]).ToArray<float>());
                bool[] flags = Vector<byte>("cpu", 0, 2).ViewDtype(Dtype.Bool).ToArray<bool>();
                Show((!flags[0], !flags[1], flags[1] == !flags[0]));
                break;
            case "casts":
                Scalar half = 0.5, largest = ulong.MaxValue, odd = long.MaxValue;
                Show(((float)half, (ulong)largest, (ulong)odd));
                break;
            case "leaks":
                using (Tensor one = Vector("cpu", 1f))
                {
                    Leak(one, int.Parse(arguments[1]));
                    Torch.Collect();
                    Show(Torch.LiveHandles());
                    Show(File.ReadAllText("/proc/self/status"));
                }
                break;
            case "full":
                Npu.SetMemoryCapacity(64 << 20);
                MostAlive(200, () => Mebibytes(8, Device.Npu));
                ShowFailure(() => Mebibytes(128, Device.Npu));
                Show(Mebibytes(8, Device.Npu).Nbytes);
                break;
            case "misuse":
                Tensor x = Vector("cpu", 1f), closed = Vector("cpu", 1f);
                ShowFailure(() => x.DivTensorMode(x, "floor\ud800"));
                ShowFailure(() => x.DivTensorMode(x, "floor\0"));
                ShowFailure(() => x.ToArray<long>());
                closed.Dispose();
                closed.Dispose();
                ShowFailure(() => closed.Clone());
                ShowFailure(() => Ops.AtenIndexTensor(x, [closed]));
                break;
            default:
                Tensor leaf = Vector("npu", 1f).RequiresGrad_();
                Torch.SetWarningHandler(Show);
                leaf.RegisterHook(gradient => gradient);
                (leaf * leaf).Backward();
                break;
        }
    }
}
