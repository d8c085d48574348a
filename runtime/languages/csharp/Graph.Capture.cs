namespace Atenbind;

public sealed partial class Graph
{
    /// <summary>
    /// Captures what the body issues on the current stream, so it belongs inside <see cref="Torch.WithStream"/>. A pool of
    /// 0 makes a new one.
    /// </summary>
    public void Capture(Action body, long pool = 0, GraphCaptureMode mode = GraphCaptureMode.Global) =>
        Mode.OnOneThread("Graph.Capture", body, () =>
        {
            CaptureBegin(pool, mode);
            try
            {
                body();
            }
            catch
            {
                // The body's exception says more than the one with which a spoilt capture ends.
                Raw.ab_error_free(Raw.ab_graph_capture_end(Address));
                GC.KeepAlive(this);
                throw;
            }
            CaptureEnd();
        });
}
