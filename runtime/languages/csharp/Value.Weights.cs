namespace Atenbind;

public sealed partial class Value
{
    /// <summary>A dict of the tensors, in the dictionary's order.</summary>
    public static Value FromWeights(IReadOnlyDictionary<string, Tensor> weights) => FromTensors(weights.Keys, weights.Values);

    /// <summary>A dict with strings for keys, such as a checkpoint.</summary>
    public static Value FromEntries(IReadOnlyDictionary<string, Value> entries)
    {
        using var scope = new Scope();
        return scope.Keep(FromDict(entries.Keys.Select(FromString), entries.Values));
    }

    /// <summary>Every tensor in the tree by name, in the tree's order.</summary>
    public Dictionary<string, Tensor> Weights()
    {
        var (names, tensors) = Tensors();
        return ByName(names, tensors);
    }

    internal static Dictionary<string, Tensor> ByName(string[] names, Tensor[] tensors)
    {
        Dictionary<string, Tensor> weights = [];
        foreach (var (name, tensor) in names.Zip(tensors))
        {
            if (!weights.TryAdd(name, tensor))
            {
                throw TorchException.Of(ErrorKind.Value, "Weights", $"two tensors have the name '{name}'");
            }
        }
        return weights;
    }
}
