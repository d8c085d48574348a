namespace Atenbind;

public static partial class Torch
{
    /// <summary>Frees every handle that can no longer be reached, and returns when that is done.</summary>
    public static void Collect() => Collector.Collect();

    /// <summary>Runs a body that is not async, in which it may set the thread's state. The modes are put back after it.</summary>
    public static void OnOneThread(Action body) => Mode.OnOneThread("Torch.OnOneThread", body, body);

    /// <summary>Autograd off.</summary>
    public static Mode NoGrad() => WithGradEnabled(false);

    /// <summary>Autograd on or off.</summary>
    public static Mode WithGradEnabled(bool enabled) => new(() =>
    {
        bool before = GradEnabled();
        SetGradEnabled(enabled);
        return () => SetGradEnabled(before);
    });

    /// <summary>Inference mode.</summary>
    public static Mode InferenceMode() => new(() =>
    {
        var (wasEnabled, hadGrad) = (InferenceEnabled(), GradEnabled());
        SetInferenceEnabled(true);
        return () =>
        {
            SetInferenceEnabled(wasEnabled);
            SetGradEnabled(hadGrad);
        };
    });

    /// <summary>Operators on this type of device run in dtype where that is safe.</summary>
    public static Mode Autocast(Device device, Dtype dtype) => WithAutocast(device, dtype);

    /// <summary>Autocast off for this type of device.</summary>
    public static Mode NoAutocast(Device device) => WithAutocast(device, null);

    private static Mode WithAutocast(Device device, Dtype? dtype) => new(() =>
    {
        var before = AutocastGet(device);
        AutocastSet(device, dtype is not null, dtype);
        return () => AutocastSet(device, before.Enabled, before.Dtype);
    });

    /// <summary>The device is the one that its type means when given no index.</summary>
    public static Mode WithCurrentDevice(Device device) => new(() =>
    {
        Device before = device.Current();
        device.SetCurrent();
        return before.SetCurrent;
    });

    /// <summary>The stream and its device are the current ones.</summary>
    public static Mode WithStream(TorchStream stream)
    {
        // A task may enter the mode again after the caller has disposed of its own handle.
        var (id, device) = (stream.Id(), stream.Device());
        return new(() =>
        {
            var (deviceBefore, before) = (device.Current(), device.CurrentStream());
            using TorchStream own = device.StreamFromId(id);
            own.SetCurrent();
            device.SetCurrent();
            return () =>
            {
                before.SetCurrent();
                before.Dispose();
                deviceBefore.SetCurrent();
            };
        });
    }

    /// <summary>Runs a body whose allocations on the npu, by default the current one, come from a private pool.</summary>
    public static void WithPool(long pool, Action body, int device = -1) => Mode.OnOneThread("Torch.WithPool", body, () =>
    {
        Npu.PoolBegin(pool, device);
        try
        {
            body();
        }
        finally
        {
            Npu.PoolEnd(pool, device);
        }
    });

    /// <summary>
    /// A function of the inputs with a derivative of your own. forward runs with autograd off, adds what backward needs to
    /// the list that it is given, and returns the outputs.
    /// </summary>
    public static Tensor[] CustomFunction(IEnumerable<Tensor> inputs, Func<List<Tensor?>, Tensor[]> forward, CustomBackward backward)
    {
        List<Tensor?> saved = [];
        Tensor[] given = [.. inputs], outputs;
        using (NoGrad())
        {
            outputs = forward(saved);
        }
        return AutogradFunction(given, outputs, backward, saved);
    }

    /// <summary>
    /// Runs the body once, and gives the operators that it called as a program of the inputs. Other tensors that they use
    /// become its weights, which RecordName names. Reading a value is an error, unless freezeReads fixes what follows.
    /// </summary>
    public static TorchProgram Record(IEnumerable<Tensor> inputs, Func<Tensor[]> body, bool freezeReads = false) =>
        Recorded(body, () => RecordBegin(inputs, freezeReads), () => RecordEnd(body()));

    /// <summary>As <see cref="Record"/>, with the nested inputs and results of <see cref="TorchProgram.Call"/>.</summary>
    public static TorchProgram RecordCall(Value? args, Value? kwargs, Func<Value> body, bool freezeReads = false) =>
        Recorded(body, () => RecordBeginCall(args, kwargs, freezeReads), () => RecordEndCall(body()));

    private static TorchProgram Recorded(Delegate body, Action begin, Func<TorchProgram> end)
    {
        TorchProgram? program = null;
        Mode.OnOneThread("Torch.Record", body, () =>
        {
            begin();
            try
            {
                program = end();
            }
            finally
            {
                RecordCancel();
            }
        });
        return program!;
    }
}
