using System.Collections.Concurrent;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Atenbind;

public sealed unsafe partial class Closure
{
    // What closures have thrown, on its way through the library.
    // One that libtorch dropped reaches no caller, so only the latest are kept.
    private const ulong KeptFailures = 256;
    private static readonly ConcurrentDictionary<ulong, ExceptionDispatchInfo> Failures = new();
    private static ulong lastToken;

    /// <summary>A closure that handles its call itself. Most functions take a typed delegate instead.</summary>
    public static Closure From(Action<Call> body)
    {
        nint result, context = GCHandle.ToIntPtr(GCHandle.Alloc(body));
        delegate* unmanaged<nint, nint, void> enter = &Enter;
        delegate* unmanaged<nint, void> release = &Release;
        Frame.Check(Raw.ab_closure_new((nint)(&result), (nint)enter, context, (nint)release));
        return new(result);
    }

    // Throws what a closure threw, if the token is one of ours.
    internal static void Resume(ulong token)
    {
        if (Failures.TryRemove(token, out ExceptionDispatchInfo? failure))
        {
            failure.Throw();
        }
    }

    // An exception that escaped from here would end the process.
    [UnmanagedCallersOnly]
    private static void Enter(nint context, nint address)
    {
        using Call call = Call.FromAddress(address)!;
        try
        {
            ((Action<Call>)GCHandle.FromIntPtr(context).Target!)(call);
        }
        catch (Exception failure)
        {
            if (call.Address != 0)
            {
                ulong token = Interlocked.Increment(ref lastToken);
                Failures.TryRemove(unchecked(token - KeptFailures), out _);
                Failures[token] = ExceptionDispatchInfo.Capture(failure);
                call.Fail(ErrorKind.Runtime, failure.Message.Replace('\0', ' '), token);
            }
        }
    }

    [UnmanagedCallersOnly]
    private static void Release(nint context) => GCHandle.FromIntPtr(context).Free();
}
