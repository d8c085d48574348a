using System.Runtime.CompilerServices;

namespace Atenbind;

/// <summary>
/// A setting such as <see cref="Torch.NoGrad"/>, which holds until it is disposed of. Like an AsyncLocal, it follows the
/// code across <c>await</c> and into the tasks that it starts, and no other work on those threads sees it.
/// </summary>
public sealed class Mode : IDisposable
{
    // The library keeps its modes by thread. So whenever a thread takes up other work, it leaves the modes of the old
    // work and enters those of the new.
    private static readonly AsyncLocal<Mode?> Innermost = new(change =>
    {
        if (change.ThreadContextChanged)
        {
            SwitchTo(change.CurrentValue);
        }
    });

    private readonly Mode? outer = Innermost.Value;
    private readonly Func<Action> enter;
    private readonly Scope? scope;

    // `enter` sets the calling thread's state, and returns what puts it back. Once it has succeeded, it must always.
    internal Mode(Func<Action> enter, Scope? scope = null)
    {
        this.enter = enter;
        this.scope = scope ?? outer?.scope;
        SwitchTo(this);
        Innermost.Value = this;
    }

    /// <summary>Ends the mode, and any that is still open inside it.</summary>
    public void Dispose()
    {
        if (Encloses(Innermost.Value))
        {
            Innermost.Value = outer;
            SwitchTo(outer);
        }
    }

    private bool Encloses(Mode? mode) => mode == this || (mode is not null && Encloses(mode.outer));

    private static void SwitchTo(Mode? wanted)
    {
        Caller caller = Caller.Current;
        bool before = caller.MaySetState;
        // The handles that a mode makes for itself belong to no scope.
        (caller.MaySetState, caller.Scope) = (true, null);
        try
        {
            while (caller.Modes.TryPeek(out var top) && !top.Mode.Encloses(wanted))
            {
                caller.Modes.Pop().Leave();
            }
            EnterUpTo(caller, wanted);
        }
        finally
        {
            (caller.MaySetState, caller.Scope) = (before, caller.Modes.TryPeek(out var top) ? top.Mode.scope : null);
        }
    }

    private static void EnterUpTo(Caller caller, Mode? mode)
    {
        if (mode is not null && !(caller.Modes.TryPeek(out var top) && top.Mode == mode))
        {
            EnterUpTo(caller, mode.outer);
            caller.Modes.Push((mode, mode.enter()));
        }
    }

    internal static void RequireThread(string name)
    {
        if (!Caller.Current.MaySetState)
        {
            throw TorchException.Of(ErrorKind.Runtime, name, "this sets the state of a thread, which the code may leave at "
                + "an await: use a Mode such as Torch.NoGrad(), or call it inside Torch.OnOneThread");
        }
    }

    // For what cannot move to another thread, such as a recording. `given` is the user's own function.
    internal static void OnOneThread(string name, Delegate given, Action body)
    {
        if (given.Method.IsDefined(typeof(AsyncStateMachineAttribute), false))
        {
            throw TorchException.Of(ErrorKind.Type, name, "the body is async, but must stay on one thread");
        }
        Caller caller = Caller.Current;
        bool before = caller.MaySetState;
        using TorchThreadState state = TorchThreadState.Save();
        state.Owner = null;
        caller.MaySetState = true;
        try
        {
            body();
        }
        finally
        {
            state.Restore();
            caller.MaySetState = before;
        }
    }
}
