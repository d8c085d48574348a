using System.Globalization;
using System.Numerics;

namespace Atenbind;

/// <summary>A number of any of PyTorch's kinds. A bool, an integer, a double or a Complex converts to it by itself.</summary>
public readonly record struct Scalar
{
    // The fields of ab_scalar.
    private readonly int kind;
    private readonly long integer;
    private readonly double real, imag;

    private Scalar(int kind, long integer, double real = 0, double imag = 0) =>
        (this.kind, this.integer, this.real, this.imag) = (kind, integer, real, imag);

    /// <summary>The number as a bool, a long, a ulong, a double or a Complex.</summary>
    public object? Value => kind switch
    {
        Raw.AB_SCALAR_BOOL => integer != 0,
        Raw.AB_SCALAR_INT => integer,
        Raw.AB_SCALAR_UINT => (ulong)integer,
        Raw.AB_SCALAR_FLOAT => real,
        Raw.AB_SCALAR_COMPLEX => new Complex(real, imag),
        _ => null,
    };

    public static implicit operator Scalar(bool value) => new(Raw.AB_SCALAR_BOOL, value ? 1 : 0);

    public static implicit operator Scalar(int value) => new(Raw.AB_SCALAR_INT, value);

    public static implicit operator Scalar(uint value) => new(Raw.AB_SCALAR_INT, value);

    public static implicit operator Scalar(long value) => new(Raw.AB_SCALAR_INT, value);

    public static implicit operator Scalar(ulong value) =>
        new(value > long.MaxValue ? Raw.AB_SCALAR_UINT : Raw.AB_SCALAR_INT, (long)value);

    public static implicit operator Scalar(double value) => new(Raw.AB_SCALAR_FLOAT, 0, value);

    public static implicit operator Scalar(Complex value) => new(Raw.AB_SCALAR_COMPLEX, 0, value.Real, value.Imaginary);

    /// <summary>The number, unless it is complex.</summary>
    public static explicit operator double(Scalar value) => value.kind switch
    {
        Raw.AB_SCALAR_BOOL or Raw.AB_SCALAR_INT => value.integer,
        Raw.AB_SCALAR_UINT => (ulong)value.integer,
        Raw.AB_SCALAR_FLOAT => value.real,
        _ => throw TorchException.Of(ErrorKind.Type, "Scalar", $"{value} is no double"),
    };

    /// <summary>The number, if it is whole and fits.</summary>
    public static explicit operator long(Scalar value) => value.kind switch
    {
        Raw.AB_SCALAR_BOOL or Raw.AB_SCALAR_INT => value.integer,
        Raw.AB_SCALAR_UINT when value.integer >= 0 => value.integer,
        Raw.AB_SCALAR_FLOAT when double.IsInteger(value.real) && value.real is >= long.MinValue and < long.MaxValue =>
            (long)value.real,
        _ => throw TorchException.Of(ErrorKind.Type, "Scalar", $"{value} is no long"),
    };

    // Without these two, C# would cast to float by way of long, and to ulong by way of a rounded number.
    /// <summary>The nearest float, unless the number is complex.</summary>
    public static explicit operator float(Scalar value) => (float)(double)value;

    /// <summary>The number, if it is whole and fits.</summary>
    public static explicit operator ulong(Scalar value) =>
        value.kind == Raw.AB_SCALAR_UINT ? (ulong)value.integer : checked((ulong)(long)value);

    public override string ToString() => Convert.ToString(Value ?? "None", CultureInfo.InvariantCulture)!;
}
