namespace Atenbind;

/// <summary>PyTorch's None, for the few arguments where null stands for another default, as in <c>int[]? dim=[-2, -1]</c>.</summary>
public static class Absent
{
    /// <summary>No number.</summary>
    public static Scalar Scalar => default;

    /// <summary>No device.</summary>
    public static Device Device => new(Raw.AB_NONE);

    /// <summary>No list.</summary>
    public static T[] List<T>() => Marker<T>.List;

    private static class Marker<T>
    {
        public static readonly T[] List = new T[0];
    }
}
