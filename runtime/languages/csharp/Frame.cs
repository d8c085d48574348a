using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Unicode;

namespace Atenbind;

// Holds what C borrows for the length of one call. Each conversion gives an address, which is 0 for null.
internal readonly unsafe ref struct Frame
{
    private readonly Caller caller;
    private readonly string name;
    private readonly nint top;
    private readonly int held;
    private readonly int overflow;

    // Where the results go.
    public readonly nint Room;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Frame(string name, long resultBytes)
    {
        caller = Caller.Current;
        this.name = name;
        top = caller.Top;
        held = caller.Held.Count;
        overflow = caller.Overflow.Count;
        Room = Allocate(caller, resultBytes);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static nint Allocate(Caller caller, long bytes)
    {
        nint start = caller.Top;
        if (bytes > caller.End - start)
        {
            return Spill(caller, bytes);
        }
        caller.Top += (nint)(bytes + 7) & -8;
        return start;
    }

    private static nint Spill(Caller caller, long bytes)
    {
        caller.Overflow.Push((nint)NativeMemory.Alloc((nuint)bytes));
        return caller.Overflow.Peek();
    }

    // Keeps the handle from being freed until the call ends, whichever thread disposes of it meanwhile.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public nint Lend(string argument, Handle? handle)
    {
        if (handle is null)
        {
            return 0;
        }
        Cell cell = handle.Acquire() ?? throw Refusal(name, argument, "is disposed");
        caller.Held.Push(cell);
        return cell.Address;
    }

    public nint Closure(Action<Call>? body)
    {
        using Closure? closure = body is null ? null : Atenbind.Closure.From(body);
        return Lend("closure", closure);
    }

    public nint Text(string argument, string? text)
    {
        if (text is null)
        {
            return 0;
        }
        if (text.Contains('\0'))
        {
            throw Refusal(name, argument, "holds a NUL");
        }
        int count = Encoding.UTF8.GetByteCount(text);
        var start = (byte*)Allocate(caller, count + 1L);
        var bytes = new Span<byte>(start, count);
        if (Utf8.FromUtf16(text, bytes, out _, out _, replaceInvalidSequences: false) != OperationStatus.Done)
        {
            throw Refusal(name, argument, "holds half of a surrogate pair");
        }
        start[count] = 0;
        return (nint)start;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public nint Scalar(in Scalar? number) => number.HasValue ? Copy([number.GetValueOrDefault()]) : 0;

    private nint Copy<T>(scoped ReadOnlySpan<T> values) where T : unmanaged
    {
        nint start = Allocate(caller, (long)sizeof(T) * values.Length);
        values.CopyTo(new Span<T>((void*)start, values.Length));
        return start;
    }

    // The length of the list that was converted last.
    public int Length() => caller.Length;

    public nint Array<T>(T[]? values) where T : unmanaged
    {
        caller.Length = values?.Length ?? Raw.AB_NONE;
        return values is null ? 0 : Copy<T>(values);
    }

    public nint Array(bool[]? values) => Array(values?.Select(value => value ? 1 : 0).ToArray());

    public nint Codes<T>(T[]? values) where T : unmanaged => Array(values);

    public nint Texts(string argument, IEnumerable<string>? texts)
    {
        List<nint>? addresses = texts is null ? null : [];
        foreach (string text in texts ?? [])
        {
            addresses!.Add(Text(argument, text));
        }
        return Array(addresses?.ToArray());
    }

    public nint LendAll(string argument, IEnumerable<Handle?>? handles)
    {
        List<nint>? addresses = handles is null ? null : [];
        foreach (Handle? handle in handles ?? [])
        {
            addresses!.Add(Lend(argument, handle));
        }
        return Array(addresses?.ToArray());
    }

    public static T OrZero<T>(T? value) where T : struct => value.GetValueOrDefault();

    public static int OrZero(bool? value) => value == true ? 1 : 0;

    // These turn the markers of Absent into null.
    public static Scalar? Nullable(Scalar value) => value == Absent.Scalar ? (Scalar?)null : value;

    public static Device? Nullable(Device value) => value;

    public static T[]? Nullable<T>(T[] values) => values == Absent.List<T>() ? null : values;

    public static IEnumerable<T>? Nullable<T>(IEnumerable<T> values) => values == Absent.List<T>() ? null : values;

    private static TorchException Refusal(string name, string argument, string fault) =>
        TorchException.Of(ErrorKind.Value, name, $"argument '{argument}' {fault}");

    public static void Check(nint error)
    {
        if (error != 0)
        {
            throw Take(error);
        }
    }

    private static TorchException Take(nint error)
    {
        try
        {
            Atenbind.Closure.Resume(Raw.ab_error_token(error));
            var kind = (ErrorKind)Raw.ab_error_get_kind(error);
            return new(kind, Memory.CopyText(Raw.ab_error_operator(error)), Memory.CopyText(Raw.ab_error_message(error)));
        }
        finally
        {
            Raw.ab_error_free(error);
        }
    }

    public void Dispose()
    {
        while (caller.Held.Count > held)
        {
            caller.Held.Pop().Release();
        }
        while (caller.Overflow.Count > overflow)
        {
            NativeMemory.Free((void*)caller.Overflow.Pop());
        }
        caller.Top = top;
    }
}
