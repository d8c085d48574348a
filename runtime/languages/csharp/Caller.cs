using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Atenbind;

// What each thread has to itself. Calls nest through callbacks, so what they borrow lies on stacks.
internal sealed class Caller
{
    [ThreadStatic]
    private static Caller? current;

    private readonly long[] memory = GC.AllocateArray<long>(256, pinned: true);
    public readonly nint End;
    public nint Top;
    public readonly Stack<nint> Overflow = new();
    public Cells Held;
    public Cells Spare;
    // The length of the list that was converted last.
    public int Length;

    public readonly Stack<(Mode Mode, Action Leave)> Modes = new();
    public Scope? Scope;
    public bool MaySetState;

    private Caller()
    {
        Top = Marshal.UnsafeAddrOfPinnedArrayElement(memory, 0);
        End = Top + sizeof(long) * memory.Length;
    }

    public static Caller Current => current ?? Start();

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static Caller Start() => current = new();
}

// A Stack<Cell> without its checks of type and version, which would cost a small operator several percent.
internal struct Cells
{
    private struct Slot
    {
        public Cell? Cell;
    }

    private Slot[]? slots;
    public int Count;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Push(Cell cell)
    {
        if (slots is null || Count == slots.Length)
        {
            Array.Resize(ref slots, 2 * Count + 8);
        }
        slots[Count++].Cell = cell;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Cell Pop()
    {
        ref Cell? slot = ref slots![--Count].Cell;
        Cell cell = slot!;
        slot = null;
        return cell;
    }
}
