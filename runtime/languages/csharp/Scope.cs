namespace Atenbind;

/// <summary>
/// Disposes of the handles that are made while it is open, such as the temporaries of one step. Scopes nest, and follow
/// the code across <c>await</c> and into the tasks that it starts.
/// </summary>
/// <example><code>
/// using var scope = new Scope();
/// return scope.Keep(x.Linear(w, b).Relu());
/// </code></example>
public sealed class Scope : IDisposable
{
    private readonly Scope? outer = Caller.Current.Scope;
    private readonly List<Handle> handles = [];
    private readonly Mode mode;
    private int pruneAt = 1024;
    private bool isClosed;

    /// <summary>Opens a scope.</summary>
    public Scope() => mode = new Mode(static () => static () => { }, this);

    internal void Add(Handle handle)
    {
        lock (handles)
        {
            // A task may outlive the scope that it was started in.
            if (isClosed)
            {
                outer?.Add(handle);
                return;
            }
            if (handles.Count >= pruneAt)
            {
                handles.RemoveAll(held => held.Owner != this || held.Address == 0);
                pruneAt = Math.Max(pruneAt, 2 * handles.Count);
            }
            handle.Owner = this;
            handles.Add(handle);
        }
    }

    /// <summary>Lets the handle outlive this scope. It passes to the scope around this one, or else to the caller.</summary>
    public T Keep<T>(T handle) where T : Handle?
    {
        if (handle is not null && Encloses(handle.Owner))
        {
            handle.Owner = null;
            outer?.Add(handle);
        }
        return handle;
    }

    /// <summary>Keeps each of the handles.</summary>
    public T[] KeepAll<T>(IEnumerable<T> handles) where T : Handle? => handles.Select(Keep).ToArray();

    private bool Encloses(Scope? scope) => scope == this || (scope is not null && Encloses(scope.outer));

    /// <summary>Disposes of the handles that were not kept.</summary>
    public void Dispose()
    {
        mode.Dispose();
        lock (handles)
        {
            isClosed = true;
            foreach (Handle handle in handles)
            {
                if (handle.Owner == this)
                {
                    handle.Dispose();
                }
            }
            handles.Clear();
        }
    }
}
