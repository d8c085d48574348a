package atenbind;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The hand-written part of {@link Value}. */
public abstract sealed class ValueBase extends Handle permits Value {
  ValueBase(long address, Symbol free) { super(address, free); }

  /** A dict of the tensors, in the map's order. */
  public static Value fromWeights(Map<String, Tensor> weights) {
    return Value.fromTensors(weights.keySet(), weights.values());
  }

  /** A dict with strings for keys, such as a checkpoint. */
  public static Value fromEntries(Map<String, Value> entries) {
    try (var scope = new Scope()) {
      return scope.keep(Value.fromDict(entries.keySet().stream().map(Value::fromString).toList(), entries.values()));
    }
  }

  /** Every tensor in the tree by name, in the tree's order. */
  public Map<String, Tensor> weights() {
    var found = ((Value) this).tensors();
    return byName(found.first(), found.second());
  }

  static Map<String, Tensor> byName(List<String> names, List<Tensor> tensors) {
    var weights = new LinkedHashMap<String, Tensor>();
    for (int index = 0; index < names.size(); index++) {
      if (weights.put(names.get(index), tensors.get(index)) != null) {
        throw TorchException.of(ErrorKind.VALUE, "weights", "two tensors have the name '" + names.get(index) + "'");
      }
    }
    return weights;
  }
}
