namespace Atenbind;

/// <summary>Says why a call failed. The message is the operator's name, a colon and the cause.</summary>
public sealed class TorchException : Exception
{
    internal TorchException(ErrorKind kind, string name, string message) : base(message) => (Kind, Operator) = (kind, name);

    /// <summary>What kind of error it is.</summary>
    public ErrorKind Kind { get; }

    /// <summary>Such as "aten::add.Tensor", or the name of the runtime function.</summary>
    public string Operator { get; }

    internal static TorchException Of(ErrorKind kind, string name, string cause) => new(kind, name, $"{name}: {cause}");
}
