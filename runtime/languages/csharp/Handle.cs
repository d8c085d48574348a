using System.Runtime.CompilerServices;
using System.Runtime.ConstrainedExecution;

namespace Atenbind;

/// <summary>Owns something in the library. It is freed by Dispose, by its <see cref="Atenbind.Scope"/>, or else by the collector.</summary>
public abstract class Handle : IDisposable
{
    private readonly int generation;
    private Cell? cell;
    internal Scope? Owner;

    private protected Handle(nint address, nint free)
    {
        Caller caller = Caller.Current;
        cell = Cell.Open(caller, address, free, out generation);
        caller.Scope?.Add(this);
        Collector.Pace();
    }

    /// <summary>Lends the handle to <see cref="Raw"/>, or gives 0 if it is disposed. Follow its use with GC.KeepAlive.</summary>
    public nint Address => cell?.Address ?? 0;

    internal Cell? Acquire() => cell is Cell held && held.Acquire(generation) ? held : null;

    /// <summary>Frees the handle as soon as no call is using it. Any thread may do so, any number of times.</summary>
    public void Dispose()
    {
        Cell? held = cell;
        cell = null;
        held?.Close(generation);
    }
}

// The part of a handle that has the finaliser. Making such an object costs a third of a small operator, so a closed cell
// is used again, in its next generation. It is critical, so that a user's finaliser can still use the tensors it holds.
internal sealed unsafe class Cell(Caller home) : CriticalFinalizerObject
{
    private const long Closed = 1, OneCall = 2;
    private const int MostSpare = 1024;

    // The generation in the upper half, and below it the calls that use the handle and whether it is closed.
    private long state = Closed;
    private nint free;
    private bool isFinalised;
    public nint Address;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Cell Open(Caller caller, nint address, nint free, out int generation)
    {
        Cell cell = caller.Spare.Count > 0 ? caller.Spare.Pop() : new(caller);
        cell.Address = address;
        cell.free = free;
        generation = (int)(cell.state >> 32) + 1;
        Volatile.Write(ref cell.state, (long)generation << 32);
        return cell;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private bool AddIfOpen(int generation, long change, out int before)
    {
        long seen;
        do
        {
            seen = Volatile.Read(ref state);
            before = (int)seen;
            if ((int)(seen >> 32) != generation || (seen & Closed) != 0)
            {
                return false;
            }
        }
        while (Interlocked.CompareExchange(ref state, seen + change, seen) != seen);
        return true;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Acquire(int generation) => AddIfOpen(generation, OneCall, out _);

    public void Release()
    {
        if ((int)Interlocked.Add(ref state, -OneCall) == Closed)
        {
            Free();
        }
    }

    public void Close(int generation)
    {
        if (AddIfOpen(generation, Closed, out int users) && users == 0)
        {
            Free();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Free()
    {
        ((delegate* unmanaged<nint, void>)free)(Address);
        // Never on the finalisers' thread, where this cell's own finaliser may be waiting its turn.
        if (!isFinalised && home == Caller.Current && home.Spare.Count < MostSpare)
        {
            home.Spare.Push(this);
        }
    }

    ~Cell()
    {
        isFinalised = true;
        Close((int)(state >> 32));
        Collector.Recount();
    }
}
