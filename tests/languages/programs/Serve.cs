// Eight threads call one frozen program, and dispose of nothing. Each round prints the worst error and the memory.
using Example.Ops;

Torch.SetNumThreads(1);
var model = TorchProgram.Load("model.pt2").Freeze();
var cases = Torch.Load("cases.safetensors");

float Serve(int thread)
{
    Tensor[] inputs = [cases[$"ids{thread}"], cases[$"mask{thread}"]];
    for (int call = 1; call < 313; call++)
    {
        model.Run(inputs);
    }
    var pairs = model.Run(inputs)[0].ToArray<float>().Zip(cases[$"result{thread}"].ToArray<float>());
    return pairs.Select(pair => Math.Abs(pair.First - pair.Second)).Aggregate(Math.Max);
}

for (int round = 0; round < 4; round++)
{
    var tasks = Enumerable.Range(0, 8).Select(n => Task.Factory.StartNew(() => Serve(n), TaskCreationOptions.LongRunning));
    float worst = (await Task.WhenAll(tasks)).Aggregate(Math.Max);
    Console.WriteLine($"{worst} {File.ReadLines("/proc/self/status").First(line => line.StartsWith("VmRSS"))}");
}
