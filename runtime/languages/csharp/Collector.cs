using System.Runtime.InteropServices;

namespace Atenbind;

// Tells the garbage collector of the library's memory.
internal static unsafe class Collector
{
    private const long Step = 1 << 20;
    // The collector limits its own share of the time, which a loop of large allocations can outrun. So a collection is
    // forced when the library's memory has doubled since the last one, and grown by this much more.
    private const long MuchGrowth = 128 << 20;
    private static readonly object Pacing = new();

    private static long bytesAtStart, reported, reportAbove, collectAbove;

    public static void Start()
    {
        reported = bytesAtStart = Raw.ab_allocated_bytes(1);
        SetLimit();
        Frame.Check(Raw.ab_add_oom_hook((nint)(delegate* unmanaged<nint, void>)&DeviceIsFull, 0));
    }

    public static void Pace()
    {
        long used = Raw.ab_allocated_bytes(0);
        if (used > reportAbove)
        {
            Report(used);
        }
    }

    // Only a new peak is reported, until finalisers have run. A loop that frees its own tensors then causes no collection.
    public static void Recount() => reportAbove = 0;

    private static void Report(long used)
    {
        if (!Monitor.TryEnter(Pacing))
        {
            return;
        }
        try
        {
            long growth = used - reported;
            (reported, reportAbove) = (used, used + Step);
            if (growth > 0)
            {
                GC.AddMemoryPressure(growth);
            }
            else if (growth < 0)
            {
                GC.RemoveMemoryPressure(-growth);
            }
            if (used > collectAbove)
            {
                Collect();
            }
        }
        finally
        {
            Monitor.Exit(Pacing);
        }
    }

    public static void Collect()
    {
        GC.Collect();
        // One thread runs all finalisers, and it may be blocked in someone else's, or be this one.
        var waiting = new Thread(GC.WaitForPendingFinalizers) { IsBackground = true };
        waiting.UnsafeStart();
        waiting.Join(TimeSpan.FromSeconds(2));
        SetLimit();
    }

    private static void SetLimit()
    {
        long surviving = Raw.ab_allocated_bytes(1);
        collectAbove = surviving + MuchGrowth + Math.Max(surviving - bytesAtStart, 0) + GC.GetTotalMemory(false);
    }

    [UnmanagedCallersOnly]
    private static void DeviceIsFull(nint context)
    {
        try
        {
            Collect();
        }
        catch (OutOfMemoryException)
        {
            // Nothing may be thrown into C, and the allocation goes on to report the shortage.
        }
    }
}
