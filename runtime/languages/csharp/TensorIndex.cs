namespace Atenbind;

/// <summary>
/// One index of a tensor. An integer, an Index, a Range, a bool, and a tensor of positions or a mask convert to it by
/// themselves. Each has Python's meaning, and <c>^1</c> is the same as -1.
/// </summary>
public readonly struct TensorIndex
{
    private readonly long kind, start, stop, step;
    private readonly Tensor? tensor;

    private TensorIndex(long kind, long start = 0, long stop = 0, long step = 0, Tensor? tensor = null) =>
        (this.kind, this.start, this.stop, this.step, this.tensor) = (kind, start, stop, step, tensor);

    /// <summary>Python's <c>None</c>.</summary>
    public static TensorIndex NewAxis => new(Raw.AB_INDEX_NEW_AXIS);

    /// <summary>Python's <c>...</c>.</summary>
    public static TensorIndex Ellipsis => new(Raw.AB_INDEX_ELLIPSIS);

    /// <summary>Python's <c>start:stop:step</c>.</summary>
    public static TensorIndex Slice(long start = 0, long stop = long.MaxValue, long step = 1) =>
        new(Raw.AB_INDEX_SLICE, start, stop, step);

    public static implicit operator TensorIndex(long position) => new(Raw.AB_INDEX_INTEGER, position);

    public static implicit operator TensorIndex(Index index) => Position(index);

    public static implicit operator TensorIndex(Range range) => Slice(Position(range.Start), Position(range.End));

    public static implicit operator TensorIndex(bool flag) => new(Raw.AB_INDEX_BOOLEAN, flag ? 1 : 0);

    public static implicit operator TensorIndex(Tensor tensor) => new(Raw.AB_INDEX_TENSOR, tensor: tensor);

    private static long Position(Index index) =>
        !index.IsFromEnd ? index.Value : index.Value == 0 ? long.MaxValue : -index.Value;

    internal static long[] Numbers(TensorIndex[] indices)
    {
        var numbers = new long[4 * indices.Length];
        for (int at = 0; at < numbers.Length; at += 4)
        {
            TensorIndex index = indices[at / 4];
            (numbers[at], numbers[at + 1], numbers[at + 2], numbers[at + 3]) = (index.kind, index.start, index.stop, index.step);
        }
        return numbers;
    }

    internal static IEnumerable<Tensor> Tensors(TensorIndex[] indices) =>
        indices.Where(index => index.kind == Raw.AB_INDEX_TENSOR).Select(index => index.tensor!);
}
