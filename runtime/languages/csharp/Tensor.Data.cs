using System.Runtime.InteropServices;

namespace Atenbind;

/// <remarks>
/// A tensor has the operators that models are written in, and <see cref="Ops"/> has all of them. <see cref="Torch"/> has
/// files and modes, and <see cref="TorchProgram"/> runs exported models. A call that fails throws
/// <see cref="TorchException"/>. What no <see cref="Scope"/> disposes of is freed by the collector. Data goes in and out
/// as a copy, in row-major order.
/// </remarks>
/// <example><code>
/// using var scope = new Scope();
/// Tensor x = Tensor.From([1f, 2f, 3f, 4f], [2, 2]).RequiresGrad_();
/// x.Matmul(x).Sum().Backward();
/// Console.WriteLine(x.Grad);
/// </code></example>
public sealed unsafe partial class Tensor
{
    /// <summary>A tensor of the values, of bool, an integer type, Half, float, double or Complex. With no shape, a vector.</summary>
    public static Tensor From<T>(ReadOnlySpan<T> values, long[]? shape = null, Device device = default) where T : unmanaged
    {
        fixed (T* start = values)
        {
            return FromPointer(start, (long)sizeof(T) * values.Length, shape ?? [values.Length], DtypeOf<T>(), device);
        }
    }

    /// <inheritdoc cref="From{T}(ReadOnlySpan{T}, long[], Device)"/>
    public static Tensor From<T>(T[] values, long[]? shape = null, Device device = default) where T : unmanaged =>
        From(new ReadOnlySpan<T>(values), shape, device);

    /// <summary>A tensor of any dtype, including those that .NET has no type for.</summary>
    public static Tensor FromBytes(ReadOnlySpan<byte> data, long[] shape, Dtype dtype, Device device = default)
    {
        fixed (byte* start = data)
        {
            return FromPointer(start, data.Length, shape, dtype, device);
        }
    }

    private static Tensor FromPointer(void* data, long nbytes, long[] shape, Dtype dtype, Device device)
    {
        using var frame = new Frame("ab_tensor_from_data", 8);
        Frame.Check(Raw.ab_tensor_from_data(
            frame.Room, (nint)data, nbytes, frame.Array(shape), frame.Length(), (int)dtype, (int)device));
        return new(*(nint*)frame.Room);
    }

    private static Dtype DtypeOf<T>() where T : unmanaged => default(T) switch
    {
        bool => Dtype.Bool,
        sbyte => Dtype.Int8,
        short => Dtype.Int16,
        int => Dtype.Int32,
        long => Dtype.Int64,
        byte => Dtype.Uint8,
        ushort => Dtype.Uint16,
        uint => Dtype.Uint32,
        ulong => Dtype.Uint64,
        System.Half => Dtype.Float16,
        float => Dtype.Float32,
        double => Dtype.Float64,
        System.Numerics.Complex => Dtype.Complex128,
        _ => throw TorchException.Of(ErrorKind.Type, "Tensor", $"no dtype is laid out as {typeof(T).Name}"),
    };

    /// <summary>The values. T must match the dtype.</summary>
    public T[] ToArray<T>() where T : unmanaged
    {
        RequireDtype<T>();
        return CopyOut<T>();
    }

    /// <summary>Copies the values to a span of exactly their number. T must match the dtype.</summary>
    public void CopyTo<T>(Span<T> destination) where T : unmanaged
    {
        RequireDtype<T>();
        CopyInto(destination);
    }

    /// <summary>The data, whatever the dtype.</summary>
    public byte[] ToBytes() => CopyOut<byte>();

    private void RequireDtype<T>() where T : unmanaged
    {
        if (Dtype != DtypeOf<T>())
        {
            throw TorchException.Of(ErrorKind.Type, "Tensor.ToArray", $"the tensor holds {Dtype}, not {DtypeOf<T>()}");
        }
    }

    private T[] CopyOut<T>() where T : unmanaged
    {
        ulong nbytes = (ulong)Nbytes, count = nbytes / (ulong)sizeof(T);
        if (count > (ulong)System.Array.MaxLength)
        {
            throw TorchException.Of(ErrorKind.OutOfMemory, "ab_tensor_copy_data", $"no array can hold {nbytes} bytes");
        }
        T[] values = GC.AllocateUninitializedArray<T>((int)count);
        CopyInto<T>(values);
        return values;
    }

    private void CopyInto<T>(Span<T> destination) where T : unmanaged
    {
        using var frame = new Frame("ab_tensor_copy_data", 0);
        fixed (T* start = destination)
        {
            Frame.Check(Raw.ab_tensor_copy_data(frame.Lend("self", this), (nint)start, (long)sizeof(T) * destination.Length));
        }
        // A bool tensor from aten::empty holds any bytes, and a bool here must be 0 or 1.
        foreach (ref byte flag in typeof(T) == typeof(bool) ? MemoryMarshal.AsBytes(destination) : default)
        {
            flag = flag == 0 ? flag : (byte)1;
        }
    }

    /// <summary>The size of each dimension.</summary>
    public long[] Shape => PerDimension("ab_tensor_shape", &Raw.ab_tensor_shape);

    /// <summary>The step of each dimension, in elements.</summary>
    public long[] Strides => PerDimension("ab_tensor_strides", &Raw.ab_tensor_strides);

    private long[] PerDimension(string name, delegate*<nint, nint, int, nint> read)
    {
        int ndim = Ndim;
        using var frame = new Frame(name, sizeof(long) * ndim);
        Frame.Check(read(frame.Lend("self", this), frame.Room, ndim));
        return new Span<long>((void*)frame.Room, ndim).ToArray();
    }

    /// <summary>Python's <c>x[0, 1:]</c> is <c>x[0, 1..]</c>. What is read is a view, unless a tensor or a bool indexes.</summary>
    [System.Runtime.CompilerServices.IndexerName("At")]
    public Tensor this[params TensorIndex[] indices]
    {
        get => GetItem(TensorIndex.Numbers(indices), TensorIndex.Tensors(indices));
        set => SetItem(TensorIndex.Numbers(indices), TensorIndex.Tensors(indices), value);
    }

    /// <summary>Python's <c>x[indices] = value</c> for a number.</summary>
    public void Assign(Scalar value, params TensorIndex[] indices) =>
        FillItem(TensorIndex.Numbers(indices), TensorIndex.Tensors(indices), value);
}
