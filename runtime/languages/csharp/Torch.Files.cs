namespace Atenbind;

public static partial class Torch
{
    /// <summary>Every tensor of a safetensors file, a sharded model's index, a file of torch.save, an .ot or an .npz.</summary>
    public static Dictionary<string, Tensor> Load(string path, Device device = default)
    {
        using Value contents = WeightsLoad(path, device);
        return contents.Weights();
    }

    /// <summary>As <see cref="Load"/>, from the bytes of a file.</summary>
    public static Dictionary<string, Tensor> LoadBytes(ReadOnlySpan<byte> data, Device device = default)
    {
        using Value contents = WeightsLoadBytes(data, device);
        return contents.Weights();
    }

    /// <summary>Writes the format that the suffix names: .safetensors, .npz, or .pt for torch.load.</summary>
    public static void Save(IReadOnlyDictionary<string, Tensor> weights, string path)
    {
        using Value contents = Value.FromWeights(weights);
        WeightsSave(path, contents);
    }

    /// <summary>The bytes that <see cref="Save"/> would write to a file with this suffix.</summary>
    public static byte[] SaveBytes(IReadOnlyDictionary<string, Tensor> weights, string suffix)
    {
        using Value contents = Value.FromWeights(weights);
        using Tensor saved = WeightsSaveBytes(contents, suffix);
        return saved.ToBytes();
    }
}
