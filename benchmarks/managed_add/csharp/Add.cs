using System.Diagnostics;
using System.Globalization;
using Atenbind;

const int Calls = 1000;

static double Batch(Tensor x)
{
    long start = Stopwatch.GetTimestamp();
    for (int call = 0; call < Calls; call++)
    {
        x.Add(x).Dispose();
    }
    return (Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency / Calls;
}

Tensor x = Tensor.From([1f, 2f, 3f, 4f]);
while (Console.ReadLine() is not null)
{
    Console.WriteLine(Batch(x).ToString(CultureInfo.InvariantCulture));
}
